package gen

import (
	"go/token"
	"go/types"
	"slices"

	. "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/gotypes"
	"github.com/mmcloughlin/avo/ir"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/pass"
	"github.com/mmcloughlin/avo/reg"
)

// A Struct is a kernel's one parameter, a pointer to a struct of package kernel.
// The compiler supplies the offsets of its fields and the package's constants, in go_asm.h.
type Struct struct {
	name    string
	pointer reg.Register
}

type includeOffsets struct{}

func (includeOffsets) Execute(file *ir.File) error {
	file.Includes = slices.Insert(file.Includes, 0, "go_asm.h")
	return nil
}

// BeginWithStruct starts a file's only kernel, which takes a pointer to the named type.
func BeginWithStruct(kernel, name, doc string) Struct {
	pass.Compile = pass.Concat(pass.Compile, includeOffsets{})
	pkg := types.NewPackage("kernel", "kernel")
	typeName := types.NewTypeName(token.NoPos, pkg, name, nil)
	types.NewNamed(typeName, types.NewStruct(nil, nil), nil)
	pkg.Scope().Insert(typeName)
	signature, err := gotypes.ParseSignatureInPackage(pkg, "func(s *"+name+")")
	if err != nil {
		panic(err)
	}
	Function(kernel)
	Attributes(NOSPLIT)
	Pragma("noescape")
	Doc(kernel + " " + doc)
	// avo would learn the type by loading its package, which is in another module.
	pass.Compile = pass.Concat(pass.FunctionPass(func(f *ir.Function) error {
		f.SetSignature(signature)
		return nil
	}), pass.Compile)
	s := Struct{name, GP64()}
	MOVQ(NewParamAddr("s", 0), s.pointer)
	return s
}

// Field is the memory of a field. Its name may be followed by an expression to add.
func (s Struct) Field(name string) Mem {
	return Mem{Symbol: Symbol{Name: "(" + s.name + "_" + name + ")"}, Base: s.pointer}
}

// Length is the memory of a slice field's length.
func (s Struct) Length(slice string) Mem { return s.Field(slice).Offset(8) }
