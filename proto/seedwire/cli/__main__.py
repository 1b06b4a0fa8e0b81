from seedwire.cli.main import main

main()
