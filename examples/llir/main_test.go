package main

func Example() {
	main()
	// Output: [0.5 1 1.5 2]
}
