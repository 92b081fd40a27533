package main

func Example() {
	main()
	// Output:
	// api: deployed to staging
	// api: denied by hook "freeze": production is frozen
	// web: built
	// web: unknown tool "deploy"
}
