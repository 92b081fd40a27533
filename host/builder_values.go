package host

import (
	"reflect"
	"slices"
)

// appended never shares its array with s, which other copies of a builder still hold.
func appended[T any](s []T, more ...T) []T { return slices.Concat(s, more) }

// deepCopy returns a description that shares no slice or map with the caller's, who may go on to change it.
// It goes by reflection so that a new field cannot be missed. Nil stays nil, since it can mean something else than empty.
func deepCopy[T any](description T) T {
	unshare(reflect.ValueOf(&description).Elem())
	return description
}

func unshare(v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet() || v.IsZero():
	case kind == reflect.Struct:
		for i := range v.NumField() {
			unshare(v.Field(i))
		}
	case kind == reflect.Slice:
		v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		for i := range v.Len() {
			unshare(v.Index(i))
		}
	case kind == reflect.Map:
		own, element := reflect.MakeMap(v.Type()), reflect.New(v.Type().Elem()).Elem()
		for key, value := range v.Seq2() {
			element.Set(value)
			unshare(element)
			own.SetMapIndex(key, element)
		}
		v.Set(own)
	}
}
