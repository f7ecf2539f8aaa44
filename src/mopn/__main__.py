from mopn.cli.main import main

main()
