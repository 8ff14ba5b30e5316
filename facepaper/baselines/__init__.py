"""The rival methods of Zhou 2009."""
