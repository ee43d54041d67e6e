// The vector instructions that Go's assembler lacks. Operands are register numbers, in Go's order: the result is last.

#define THREE(op, m, n, d) WORD $(op | (m)<<16 | (n)<<5 | (d))

#define FADD4S(m, n, d)  THREE(0x4e20d400, m, n, d)
#define FSUB4S(m, n, d)  THREE(0x4ea0d400, m, n, d) // d = n - m
#define FMUL4S(m, n, d)  THREE(0x6e20dc00, m, n, d)
#define MUL4S(m, n, d)   THREE(0x4ea09c00, m, n, d)
#define CMGT4S(m, n, d)  THREE(0x4ea03400, m, n, d) // d = n > m, signed
#define UABD16B(m, n, d) THREE(0x6e207400, m, n, d)
#define FABS4S(n, d)     THREE(0x4ea0f800, 0, n, d)
#define UCVTF4S(n, d)    THREE(0x6e21d800, 0, n, d)
#define UADALP8H(n, d)   THREE(0x6e206800, 0, n, d) // adds each pair of n's bytes to a lane of d
#define UMAXV16B(n, d)   THREE(0x6e30a800, 0, n, d)
