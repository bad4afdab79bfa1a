package pipeline

// Analysis computes a fact about the current function. The result is cached until a pass
// that does not preserve it has run, and its storage is reused for the next function.
type Analysis[T any] struct {
	Name    string
	Compute func(c *Context, result *T)
}

// AnalysisKey identifies an Analysis of any result type.
type AnalysisKey interface{ analysisName() string }

func (a *Analysis[T]) analysisName() string { return a.Name }

type cachedAnalysis struct {
	key    AnalysisKey
	result any
	valid  bool
}

// Of returns the result for the current function. The caller must not change it.
func (a *Analysis[T]) Of(c *Context) *T {
	entry := c.cached(a)
	if !entry.valid {
		a.Compute(c, a.Borrow(c))
		entry.valid = true
	}
	return entry.result.(*T)
}

// Borrow drops the cached result and lends its storage, until the next call of Of.
func (a *Analysis[T]) Borrow(c *Context) *T {
	entry := c.cached(a)
	if entry.valid = false; entry.result == nil {
		entry.result = new(T)
	}
	return entry.result.(*T)
}

// Forget drops the cached result, for a pass that has changed the function and asks again.
func (a *Analysis[T]) Forget(c *Context) { c.cached(a).valid = false }

func (c *Context) cached(key AnalysisKey) *cachedAnalysis {
	for _, entry := range c.analyses {
		if entry.key == key {
			return entry
		}
	}
	c.analyses = append(c.analyses, &cachedAnalysis{key: key})
	return c.analyses[len(c.analyses)-1]
}

// Scratch returns this worker's own T, as the last function left it, so that a pass
// allocates its tables once and not once for each function.
// The ir.Body among them is the storage of the last function to be selected, free for ir.Func.Rebuild.
func Scratch[T any](c *Context) *T {
	for _, stored := range c.scratch {
		if s, ok := stored.(*T); ok {
			return s
		}
	}
	s := new(T)
	c.scratch = append(c.scratch, s)
	return s
}
