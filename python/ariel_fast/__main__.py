import sys

from ariel_fast.cli.main import main

sys.exit(main())
