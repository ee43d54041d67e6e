//go:build !noasm

#include "textflag.h"
#include "neon_arm64.h"

// A tile's row is four vectors. V24 to V27 hold the pixels that the next tap weighs.

// PAIR moves R8 and R9 one step R2 further from the centre, and joins the pixels there by OP.
#define PAIR(OP) \
	ADD  R2, R8; \
	SUB  R2, R9; \
	VLD1 (R8), [V24.S4, V25.S4, V26.S4, V27.S4]; \
	VLD1 (R9), [V28.S4, V29.S4, V30.S4, V31.S4]; \
	OP(28, 24, 24); OP(29, 25, 25); OP(30, 26, 26); OP(31, 27, 27)

#define CENTRE \
	MOVD R1, R8; \
	MOVD R1, R9; \
	MOVD R4, R10; \
	VLD1 (R1), [V24.S4, V25.S4, V26.S4, V27.S4]

// START sets four sums from register s on to the pixels times the tap at R10, and WEIGH adds to them.
#define START(s) \
	VLD1R.P 4(R10), [V28.S4]; \
	FMUL4S(28, 24, s); FMUL4S(28, 25, s+1); FMUL4S(28, 26, s+2); FMUL4S(28, 27, s+3)

#define WEIGH(a, b, c, d) \
	VLD1R.P 4(R10), [V28.S4]; \
	VFMLA   V28.S4, V24.S4, a.S4; \
	VFMLA   V28.S4, V25.S4, b.S4; \
	VFMLA   V28.S4, V26.S4, c.S4; \
	VFMLA   V28.S4, V27.S4, d.S4

// func filterNEON(dst []TileRow, centre *float32, step, stride int, taps []float32, odd bool)
TEXT ·filterNEON(SB), NOSPLIT, $0-73
	MOVD  dst_base+0(FP), R0
	MOVD  dst_len+8(FP), R6
	MOVD  centre+24(FP), R1
	MOVD  step+32(FP), R2
	MOVD  stride+40(FP), R3
	MOVD  taps_base+48(FP), R4
	MOVD  taps_len+56(FP), R5
	MOVBU odd+72(FP), R7

row:
	CENTRE
	START(0)
	SUB  $1, R5, R11
	CBNZ R7, odd

even:
	PAIR(FADD4S)
	WEIGH(V0, V1, V2, V3)
	SUB  $1, R11
	CBNZ R11, even
	B    store

odd:
	PAIR(FSUB4S)
	WEIGH(V0, V1, V2, V3)
	SUB  $1, R11
	CBNZ R11, odd

store:
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], 64(R0)
	ADD    R3, R1
	SUB    $1, R6
	CBNZ   R6, row
	RET

#define LONG   WEIGH(V0, V1, V2, V3); WEIGH(V4, V5, V6, V7)
#define MIDDLE WEIGH(V8, V9, V10, V11); WEIGH(V12, V13, V14, V15)
#define SHORT  WEIGH(V16, V17, V18, V19); WEIGH(V20, V21, V22, V23)

// func acrossOctavesNEON(dst *TileRow, dstStride int, centre *float32, srcStride, rows int, taps *[MaxRowFilters]float32)
TEXT ·acrossOctavesNEON(SB), NOSPLIT, $0-48
	MOVD dst+0(FP), R0
	MOVD dstStride+8(FP), R5
	MOVD centre+16(FP), R1
	MOVD srcStride+24(FP), R3
	MOVD rows+32(FP), R6
	MOVD taps+40(FP), R4
	MOVD $4, R2

row:
	CENTRE
	START(0); START(4); START(8); START(12); START(16); START(20)
	MOVD $5, R11

upTo5:
	PAIR(FADD4S)
	LONG; MIDDLE; SHORT
	SUB  $1, R11
	CBNZ R11, upTo5
	MOVD $4, R11

upTo9:
	PAIR(FADD4S)
	LONG; MIDDLE
	ADD  $8, R10
	SUB  $1, R11
	CBNZ R11, upTo9
	MOVD $8, R11

upTo17:
	PAIR(FADD4S)
	LONG
	ADD  $16, R10
	SUB  $1, R11
	CBNZ R11, upTo17

	MOVD   R0, R8
	VST1.P [V0.S4, V1.S4, V2.S4, V3.S4], (R8)(R5)
	VST1.P [V4.S4, V5.S4, V6.S4, V7.S4], (R8)(R5)
	VST1.P [V8.S4, V9.S4, V10.S4, V11.S4], (R8)(R5)
	VST1.P [V12.S4, V13.S4, V14.S4, V15.S4], (R8)(R5)
	VST1.P [V16.S4, V17.S4, V18.S4, V19.S4], (R8)(R5)
	VST1   [V20.S4, V21.S4, V22.S4, V23.S4], (R8)
	ADD    $64, R0
	ADD    R3, R1
	SUB    $1, R6
	CBNZ   R6, row
	RET

// func addMomentsNEON(m *Moments, response []TileRow)
TEXT ·addMomentsNEON(SB), NOSPLIT, $0-32
	MOVD m+0(FP), R0
	MOVD response_base+8(FP), R1
	MOVD response_len+16(FP), R2
	ADD  $64, R0, R3
	VLD1 (R0), [V0.S4, V1.S4, V2.S4, V3.S4]
	VLD1 (R3), [V4.S4, V5.S4, V6.S4, V7.S4]

row:
	VLD1.P 64(R1), [V8.S4, V9.S4, V10.S4, V11.S4]
	VFMLA  V8.S4, V8.S4, V0.S4
	VFMLA  V9.S4, V9.S4, V1.S4
	VFMLA  V10.S4, V10.S4, V2.S4
	VFMLA  V11.S4, V11.S4, V3.S4
	FABS4S(8, 8); FABS4S(9, 9); FABS4S(10, 10); FABS4S(11, 11)
	FADD4S(8, 4, 4); FADD4S(9, 5, 5); FADD4S(10, 6, 6); FADD4S(11, 7, 7)
	SUB    $1, R2
	CBNZ   R2, row
	VST1   [V0.S4, V1.S4, V2.S4, V3.S4], (R0)
	VST1   [V4.S4, V5.S4, V6.S4, V7.S4], (R3)
	RET

// func widenNEON(dst *float32, src []byte)
TEXT ·widenNEON(SB), NOSPLIT, $0-32
	MOVD dst+0(FP), R0
	MOVD src_base+8(FP), R1
	MOVD src_len+16(FP), R2

eight:
	VLD1.P 8(R1), [V0.B8]
	VUXTL  V0.B8, V0.H8
	VUXTL  V0.H4, V1.S4
	VUXTL2 V0.H8, V2.S4
	UCVTF4S(1, 1); UCVTF4S(2, 2)
	VST1.P [V1.S4, V2.S4], 32(R0)
	SUB    $8, R2
	CBNZ   R2, eight
	RET
