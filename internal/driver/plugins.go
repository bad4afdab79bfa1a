package driver

import (
	"context"
	"errors"
)

func (c *compile) loadPlugins(context.Context) (unload func(), err error) {
	if len(c.Plugins) > 0 {
		return nil, errors.New("pass plugins are not supported")
	}
	return func() {}, nil
}
