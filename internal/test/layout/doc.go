// Package layout has no code: its tests hold the other packages to the rules on who may import whom.
package layout
