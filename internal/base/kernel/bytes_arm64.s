//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

#define ZERO(v) VMOVI $0, v.B16

// SWAP trades the bits of x outside mask for those of y inside it, which lie by places higher.
#define SWAP(x, y, by, mask) \
	VSHL  $by, x.B16, V4.B16; \
	VUSHR $by, y.B16, V5.B16; \
	VBIF  mask.B16, V5.B16, x.B16; \
	VBIT  mask.B16, V4.B16, y.B16

#define COUNT(bits, total) VCNT bits.B16, V13.B16; VADD V13.B16, total.B16, total.B16
#define BOTH(x, y, bits, total) VAND x.B16, y.B16, bits.B16; COUNT(bits, total)

#define DRAIN(total) \
	VUADDLV total.B16, V0; \
	VMOV    V0.H[0], R3; \
	MOVD.W  8(R0), R4; \
	ADD     R3, R4; \
	MOVD    R4, (R0)

// func countBitSetsNEON(having *[16]uint64, data []byte)
TEXT ·countBitSetsNEON(SB), NOSPLIT, $0-32
	MOVD  having+0(FP), R0
	MOVD  data_base+8(FP), R1
	MOVD  data_len+16(FP), R2
	VMOVI $0xcc, V14.B16
	VMOVI $0xaa, V15.B16

	// The set s is counted in V(16+s).
	ZERO(V17); ZERO(V18); ZERO(V19); ZERO(V20); ZERO(V21); ZERO(V22); ZERO(V23); ZERO(V24)
	ZERO(V25); ZERO(V26); ZERO(V27); ZERO(V28); ZERO(V29); ZERO(V30); ZERO(V31)

block:
	VLD1.P 64(R1), [V0.B16, V1.B16, V2.B16, V3.B16]
	VLD1.P 64(R1), [V4.B16, V5.B16, V6.B16, V7.B16]
	VSRI   $4, V4.B16, V0.B16
	VSRI   $4, V5.B16, V1.B16
	VSRI   $4, V6.B16, V2.B16
	VSRI   $4, V7.B16, V3.B16

	// Transposed, V0 holds the bit 8 of all 128 nibbles, V2 the bit 4, V1 the bit 2 and V3 the bit 1.
	SWAP(V0, V1, 2, V14); SWAP(V2, V3, 2, V14)
	SWAP(V0, V2, 1, V15); SWAP(V1, V3, 1, V15)
	COUNT(V3, V17); COUNT(V1, V18); BOTH(V1, V3, V6, V19)
	COUNT(V2, V20); BOTH(V2, V3, V8, V21); BOTH(V2, V1, V8, V22); BOTH(V2, V6, V8, V23)
	COUNT(V0, V24); BOTH(V0, V3, V8, V25); BOTH(V0, V1, V8, V26); BOTH(V0, V6, V8, V27)
	BOTH(V0, V2, V7, V28); BOTH(V7, V3, V8, V29); BOTH(V7, V1, V8, V30); BOTH(V7, V6, V8, V31)
	SUB  $128, R2
	CBNZ R2, block

	DRAIN(V17); DRAIN(V18); DRAIN(V19); DRAIN(V20); DRAIN(V21); DRAIN(V22); DRAIN(V23); DRAIN(V24)
	DRAIN(V25); DRAIN(V26); DRAIN(V27); DRAIN(V28); DRAIN(V29); DRAIN(V30); DRAIN(V31)
	RET

// func sumDistancesNEON(a, b []byte) int
TEXT ·sumDistancesNEON(SB), NOSPLIT, $0-56
	MOVD a_base+0(FP), R0
	MOVD a_len+8(FP), R2
	MOVD b_base+24(FP), R1
	ZERO(V2)

vector:
	VLD1.P  16(R0), [V0.B16]
	VLD1.P  16(R1), [V1.B16]
	UABD16B(1, 0, 0)
	UADALP8H(0, 2)
	SUB     $16, R2
	CBNZ    R2, vector
	VUADDLV V2.H8, V2
	VMOV    V2.S[0], R0
	MOVD    R0, ret+48(FP)
	RET

// func keepUpperNibblesNEON(dst, src []byte)
TEXT ·keepUpperNibblesNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD src_base+24(FP), R1
	MOVD src_len+32(FP), R2

vector:
	VLD1.P 16(R1), [V0.B16]
	VSRI   $4, V0.B16, V0.B16
	VST1.P [V0.B16], 16(R0)
	SUB    $16, R2
	CBNZ   R2, vector
	RET

// BUCKETS looks up the buckets that allow each byte from R1+at on.
#define BUCKETS(at, lower, upper, buckets) \
	FMOVQ at(R1), F0; \
	VUSHR $4, V0.B16, V1.B16; \
	VAND  V22.B16, V0.B16, V0.B16; \
	VTBL  V0.B16, [lower.B16], V0.B16; \
	VTBL  V1.B16, [upper.B16], V1.B16; \
	VAND  V0.B16, V1.B16, buckets.B16

// func skipToMagicNEON(nibbles *[MagicLength][2][16]byte, data *byte, positions int) int
TEXT ·skipToMagicNEON(SB), NOSPLIT, $0-32
	MOVD   nibbles+0(FP), R0
	MOVD   data+8(FP), R1
	MOVD   positions+16(FP), R2
	VLD1.P 64(R0), [V16.B16, V17.B16, V18.B16, V19.B16]
	VLD1   (R0), [V20.B16, V21.B16]
	VMOVI  $15, V22.B16
	MOVD   $0, R3

vector:
	BUCKETS(0, V16, V17, V2)
	BUCKETS(1, V18, V19, V3)
	BUCKETS(2, V20, V21, V4)
	VAND V3.B16, V2.B16, V2.B16
	VAND V4.B16, V2.B16, V2.B16
	UMAXV16B(2, 2)
	VMOV V2.B[0], R4
	CBNZ R4, done
	ADD  $16, R1
	ADD  $16, R3
	CMP  R2, R3
	BLT  vector

done:
	MOVD R3, ret+24(FP)
	RET

// HASH hashes the shingles at R1+at and 4, 8 and 12 bytes later into vector h, and marks in V7 whether any is above the floor.
#define HASH(at, h) \
	FMOVQ at(R1), F0; \
	FMOVQ (at+4)(R1), F1; \
	FMOVQ (at+8)(R1), F2; \
	FMOVQ (at+12)(R1), F3; \
	VSRI  $4, V1.B16, V0.B16; \
	VSRI  $4, V3.B16, V2.B16; \
	MUL4S(20, 0, 0); \
	VUSHR $15, V0.S4, V1.S4; \
	VEOR  V1.B16, V0.B16, V0.B16; \
	VADD  V2.S4, V0.S4, V0.S4; \
	MUL4S(21, 0, h); \
	CMGT4S(22, h, 0); \
	VORR  V0.B16, V7.B16, V7.B16

// func hashShinglesNEON(dst []int32, data *byte, floor int32) int
TEXT ·hashShinglesNEON(SB), NOSPLIT, $0-48
	MOVD dst_base+0(FP), R0
	MOVD dst_len+8(FP), R2
	MOVD data+24(FP), R1
	MOVW floor+32(FP), R3
	MOVD $0x9e3779b1, R4
	VDUP R4, V20.S4
	MOVD $0x85ebca6b, R4
	VDUP R4, V21.S4
	VDUP R3, V22.S4
	MOVD $0, R5

vector:
	ZERO(V7)
	HASH(0, 16); HASH(1, 17); HASH(2, 18); HASH(3, 19)
	UMAXV16B(7, 7)
	VMOV V7.B[0], R4
	CBZ  R4, next

	// All sixteen are stored, and those that count then close up.
	ADD  R5<<2, R0, R6
	VST1 [V16.S4, V17.S4, V18.S4, V19.S4], (R6)
	MOVD $16, R7

keep:
	MOVW.P 4(R6), R4
	MOVW   R4, (R0)(R5<<2)
	CMPW   R3, R4
	CINC   GT, R5, R5
	SUB    $1, R7
	CBNZ   R7, keep

next:
	ADD  $16, R1
	SUB  $16, R2
	CBNZ R2, vector
	MOVD R5, ret+40(FP)
	RET

// func sumPlaneNEON(planes []byte, grey *byte, bit int) (count, sum uint64)
TEXT ·sumPlaneNEON(SB), NOSPLIT, $0-56
	MOVD planes_base+0(FP), R0
	MOVD planes_len+8(FP), R2
	MOVD grey+24(FP), R1
	MOVD bit+32(FP), R3
	VDUP R3, V4.B16
	ZERO(V2); ZERO(V3)

vector:
	VLD1.P  16(R0), [V0.B16]
	VLD1.P  16(R1), [V1.B16]
	VCMTST  V4.B16, V0.B16, V0.B16
	VSUB    V0.B16, V2.B16, V2.B16
	VAND    V0.B16, V1.B16, V1.B16
	UADALP8H(1, 3)
	SUB     $16, R2
	CBNZ    R2, vector
	VUADDLV V2.B16, V2
	VUADDLV V3.H8, V3
	VMOV    V2.H[0], R0
	VMOV    V3.S[0], R1
	MOVD    R0, count+40(FP)
	MOVD    R1, sum+48(FP)
	RET
