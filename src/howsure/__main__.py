from howsure._cli import main

main()
