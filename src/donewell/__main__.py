from donewell.cli.main import main

raise SystemExit(main())
