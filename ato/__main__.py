from ato.cli import main

main()
