package host

import "fmt"

// CheckNames refuses two plugins that offer a pass, a subtarget or a chip under one name.
func CheckNames(plugins []*Plugin) error {
	owners := map[string]*Plugin{}
	for _, plugin := range plugins {
		var names []string
		for _, pass := range plugin.Passes {
			names = append(names, "the pass '"+pass.Name+"'")
		}
		for _, subtarget := range plugin.Subtargets {
			for _, chip := range subtarget.Chips {
				names = append(names, "the chip '"+chip+"'")
			}
			names = append(names, "the subtarget '"+subtarget.Name+"'")
		}
		for _, name := range names {
			if first := owners[name]; first != nil && first != plugin {
				return fmt.Errorf("the plugins %s and %s both offer %s; load only one", first.Path(), plugin.Path(), name)
			}
			owners[name] = plugin
		}
	}
	return nil
}
