package callconv

const (
	// GDSSizeAttr is the bytes of the global data share that a function may reach.
	GDSSizeAttr = "amdgpu-gds-size"
	// NamedBarriersAttr is how many named barriers a kernel needs.
	NamedBarriersAttr = "wavepipe-named-barriers"
)
