//go:build !(linux && (amd64 || arm64))

package hip

import "errors"

func (*api) load([]string) error {
	return errors.New("the HIP runtime can be loaded only on 64-bit Linux")
}
