package pipeline

// Extras is what the pass that emits can give beside its file.
type Extras struct {
	// WantAssembly asks for the assembly that an object stands for, from the same compile.
	WantAssembly bool
	Assembly     []byte
	// Resources has an entry for each function. It stays nil if the pass cannot tell.
	Resources []Resources
}

// Resources is what a function needs of the chip, with all that it can call.
type Resources struct {
	Name string `json:"name"`
	// File and Line say where the source declares it, if there is debug information.
	File string `json:"file"`
	Line int    `json:"line"`
	// IsEntry says that the hardware starts it. Only then has it LDSBytes and an Occupancy, in waves for each SIMD.
	IsEntry   bool `json:"is_entry"`
	LDSBytes  int  `json:"lds_bytes"`
	Occupancy int  `json:"occupancy"`
	SGPRs     int  `json:"sgprs"`
	VGPRs     int  `json:"vgprs"`
	AGPRs     int  `json:"agprs"`
	// ScratchBytes is for each work-item, and only a lower bound with DynamicStack.
	ScratchBytes int  `json:"scratch_bytes"`
	DynamicStack bool `json:"dynamic_stack"`
	// SGPRSpills and VGPRSpills count the dwords that its own code stores.
	SGPRSpills int `json:"sgpr_spills"`
	VGPRSpills int `json:"vgpr_spills"`
	CodeBytes  int `json:"code_bytes"`
}
