from tagsite.cli import main

main()
