package textfile

import "os"

// Windows cannot replace a file in one step.
var replace = os.WriteFile
