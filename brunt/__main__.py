from brunt.cli import main

main()
