from brunt.cli import main

main(prog_name="brunt")
