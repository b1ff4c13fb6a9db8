"""`python -m ucqlab` is the `ucqlab` command."""

from ucqlab.course.cli import main

raise SystemExit(main())
