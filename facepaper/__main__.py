from facepaper.cli import main

raise SystemExit(main())
