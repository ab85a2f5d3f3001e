from rocmbuild.cli.main import main

main()
