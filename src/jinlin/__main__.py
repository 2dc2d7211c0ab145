from jinlin.cli.app import main

main()
