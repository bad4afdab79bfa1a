package main

func Example() {
	main()
	// Output:
	// stores in square - 1
	// [1 4 9 16]
}
