package pipeline

// Extras is what the pass that emits can give beside its file.
type Extras struct {
	// WantAssembly asks for the assembly that an object stands for, from the same compile.
	WantAssembly bool
	Assembly     []byte
	// Resources has an entry for each function.
	Resources []Resources
}

// Resources is what a function needs of the chip, with all that it can call.
type Resources struct {
	Name string
	// File and Line say where the source declares it, if there is debug information.
	File string
	Line int
	// IsEntry says that the hardware starts it. Only then has it LDSBytes and an Occupancy, in waves for each SIMD.
	IsEntry             bool
	LDSBytes, Occupancy int
	SGPRs, VGPRs, AGPRs int
	HasAGPRs            bool
	// ScratchBytes is for each work-item, and only a lower bound with DynamicStack.
	ScratchBytes int
	DynamicStack bool
	// SGPRSpills and VGPRSpills count the dwords that its own code stores.
	SGPRSpills, VGPRSpills int
	CodeBytes              int
}
