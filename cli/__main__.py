from sensiflow.cli import main

raise SystemExit(main())
