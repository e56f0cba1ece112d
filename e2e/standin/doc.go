// Package standin holds kong/kongtest to real Kong: both get the same requests,
// and must give the same replies. It also has real Kong load the configs that
// the tests of package kong only show to the stand-in.
//
// The tests skip if there is no kong on PATH. The cases that need Kong's schemas
// skip unless SHARED_DIR is set, as they do in kongtest.
package standin
