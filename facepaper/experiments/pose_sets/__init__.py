"""What Zhao's experiments read: people seen at known poses, divided into training views and probes."""
