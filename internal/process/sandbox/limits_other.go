//go:build !linux

package sandbox

import "errors"

func (Limits) apply(int) error { return errors.ErrUnsupported }

func hasClone3() bool { return false }
