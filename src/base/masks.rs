//! The only vector code: one function per instruction set that turns 64 bytes into bit masks.
#![allow(unsafe_code)]

/// Bit `n` of each mask describes byte `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Masks {
    pub quotes: u64,
    pub backslashes: u64,
    /// What is a comma or a curly bracket once bit 0x20 is set, as square brackets are.
    pub signs: u64,
    /// Quotes, newlines and NULs: all that can end a string.
    pub stops: u64,
}

impl Masks {
    /// Adds the masks of the bytes that start at byte `shift`, in the order of the fields.
    #[inline(always)]
    fn add(&mut self, shift: usize, [quotes, backslashes, signs, stops]: [u64; 4]) {
        self.quotes |= quotes << shift;
        self.backslashes |= backslashes << shift;
        self.signs |= signs << shift;
        self.stops |= stops << shift;
    }
}

/// An algorithm over masks. It is compiled once per instruction set, with the kernel inlined.
/// Beside the masks, a kernel may bring its own `running_xor` and `take_bits`.
pub trait OverMasks {
    type Output;
    fn run<const N: usize>(
        self,
        masks: impl Fn(&[u8; 64]) -> Masks,
        running_xor: impl Fn(u64) -> u64,
        take_bits: impl Fn(&mut u64) -> [u32; N],
    ) -> Self::Output;
}

/// Runs an algorithm with the best kernel that this processor has.
pub fn with_best_kernel<A: OverMasks>(algorithm: A) -> A::Output {
    #[cfg(target_arch = "x86_64")]
    return x86::with_widest_kernel(algorithm);
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    return algorithm.run(neon, running_xor, take_bits);
    #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
    algorithm.run(portable, running_xor, take_bits)
}

/// Clears the lowest bits that are set, and gives their places. Past the last bit, the places mean nothing.
#[inline(always)]
pub fn take_bits(bits: &mut u64) -> [u32; 4] {
    std::array::from_fn(|_| std::mem::replace(bits, *bits & bits.wrapping_sub(1)).trailing_zeros())
}

/// Each bit becomes the XOR of itself and all below it.
#[inline(always)]
pub fn running_xor(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The place of the first 0xff among sixteen bytes that are that or 0.
#[inline(always)]
pub fn first_hit(hits: [u8; 16]) -> Option<usize> {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 has SSE2, and any 16 bytes are a vector.
    let (bits, width) = (unsafe { std::arch::x86_64::_mm_movemask_epi8(std::mem::transmute_copy(&hits)) }, 1);
    #[cfg(not(target_arch = "x86_64"))]
    let (bits, width) = (u128::from_le_bytes(hits), 8);
    (bits != 0).then(|| bits.trailing_zeros() as usize / width)
}

/// The kernel for other processors, and the tests' oracle.
#[allow(dead_code)]
pub fn portable(block: &[u8; 64]) -> Masks {
    let mut masks = Masks::default();
    for (at, &byte) in block.iter().enumerate() {
        let hits = [byte == b'"', byte == b'\\', b",{}".contains(&(byte | 0x20)), b"\"\n\0".contains(&byte)];
        masks.add(at, hits.map(u64::from));
    }
    masks
}

#[cfg(target_arch = "x86_64")]
pub mod x86 {
    use super::{Masks, OverMasks};
    use std::arch::x86_64::*;

    pub fn with_widest_kernel<A: OverMasks>(algorithm: A) -> A::Output {
        if is_x86_feature_detected!("avx512vbmi2") && has_bit_instructions() {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx512(algorithm) };
        }
        with_narrow_kernel(algorithm)
    }

    /// The best short of AVX-512.
    pub fn with_narrow_kernel<A: OverMasks>(algorithm: A) -> A::Output {
        if is_x86_feature_detected!("avx2") && has_bit_instructions() {
            // SAFETY: the processor has every feature that the function enables.
            return unsafe { with_avx2(algorithm) };
        }
        algorithm.run(sse2, super::running_xor, super::take_bits)
    }

    fn has_bit_instructions() -> bool {
        is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("pclmulqdq")
            && is_x86_feature_detected!("popcnt")
    }

    #[target_feature(enable = "avx512vbmi2,bmi1,bmi2,pclmulqdq,popcnt")]
    fn with_avx512<A: OverMasks>(algorithm: A) -> A::Output {
        // SAFETY: the load reads exactly the block, and may be unaligned.
        let load = |block: &[u8; 64]| unsafe { _mm512_loadu_si512(block.as_ptr().cast()) };
        let [signs, stops] = tables().map(|table| _mm512_broadcast_i32x4(table));
        let masks = |block: &[u8; 64]| {
            let bytes = load(block);
            let is = |byte: u8| _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8(byte as i8));
            let is_in = |vector, table| _mm512_cmpeq_epi8_mask(vector, _mm512_shuffle_epi8(table, bytes));
            let folded = _mm512_or_si512(bytes, _mm512_set1_epi8(0x20));
            let (signs, stops) = (is_in(folded, signs), is_in(bytes, stops));
            Masks { quotes: is(b'"'), backslashes: is(b'\\'), signs, stops }
        };
        let places = load(&std::array::from_fn(|place| place as u8));
        let take_bits = |bits: &mut u64| -> [u32; 16] {
            let lowest = _mm512_castsi512_si128(_mm512_maskz_compress_epi8(*bits, places));
            *bits = _pdep_u64(!0 << 16, *bits);
            // SAFETY: both are 64 bytes, and any bytes are valid for either.
            unsafe { std::mem::transmute(_mm512_cvtepu8_epi32(lowest)) }
        };
        algorithm.run(masks, |bits| running_xor(bits), take_bits)
    }

    #[target_feature(enable = "avx2,bmi1,bmi2,pclmulqdq,popcnt")]
    fn with_avx2<A: OverMasks>(algorithm: A) -> A::Output {
        let [signs, stops] = tables().map(|table| _mm256_broadcastsi128_si256(table));
        let masks = |block: &[u8; 64]| {
            let mut masks = Masks::default();
            for shift in [0, 32] {
                // SAFETY: the 32 bytes from `shift` lie inside the block, and the load may be unaligned.
                let bytes = unsafe { _mm256_loadu_si256(block.as_ptr().add(shift).cast()) };
                let equal = |a, b| u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) as u32);
                let is = |byte: u8| equal(bytes, _mm256_set1_epi8(byte as i8));
                let is_in = |vector, table| equal(vector, _mm256_shuffle_epi8(table, bytes));
                let folded = _mm256_or_si256(bytes, _mm256_set1_epi8(0x20));
                masks.add(shift, [is(b'"'), is(b'\\'), is_in(folded, signs), is_in(bytes, stops)]);
            }
            masks
        };
        algorithm.run(masks, |bits| running_xor(bits), super::take_bits)
    }

    /// For the signs and the stops. A byte is in a set if it finds itself in the table, by its low four bits.
    #[target_feature(enable = "sse2")]
    fn tables() -> [__m128i; 2] {
        [b",{}", b"\"\n\0"].map(|set| {
            let table = set.iter().fold(0, |table, &byte| table | u128::from(byte) << (byte % 16 * 8));
            _mm_set_epi64x((table >> 64) as i64, table as i64)
        })
    }

    /// Multiplying by all ones, without carries, is a running XOR.
    #[target_feature(enable = "pclmulqdq")]
    fn running_xor(bits: u64) -> u64 {
        _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_cvtsi64_si128(bits as i64), _mm_set1_epi8(-1))) as u64
    }

    #[inline(always)]
    pub fn sse2(block: &[u8; 64]) -> Masks {
        let mut masks = Masks::default();
        for shift in [0, 16, 32, 48] {
            // SAFETY: every x86-64 has SSE2; the 16 bytes from `shift` lie inside the block.
            unsafe {
                let bytes = _mm_loadu_si128(block.as_ptr().add(shift).cast());
                let or = |a, b| _mm_or_si128(a, b);
                let is = |vector, byte: u8| _mm_cmpeq_epi8(vector, _mm_set1_epi8(byte as i8));
                let bits = |hits| _mm_movemask_epi8(hits) as u64;
                let folded = or(bytes, _mm_set1_epi8(0x20));
                let signs = or(is(folded, b','), or(is(folded, b'{'), is(folded, b'}')));
                let stops = or(is(bytes, b'"'), or(is(bytes, b'\n'), is(bytes, 0)));
                masks.add(shift, [bits(is(bytes, b'"')), bits(is(bytes, b'\\')), bits(signs), bits(stops)]);
            }
        }
        masks
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
#[inline(always)]
fn neon(block: &[u8; 64]) -> Masks {
    use std::arch::aarch64::*;
    // SAFETY: NEON is part of every aarch64 target with std; the load reads exactly the block.
    unsafe {
        let uint8x16x4_t(a, b, c, d) = vld1q_u8_x4(block.as_ptr());
        let or = |a, b| vorrq_u8(a, b);
        let is = |vector, byte: u8| vceqq_u8(vector, vdupq_n_u8(byte));
        let [a, b, c, d] = [a, b, c, d].map(|bytes| {
            let folded = or(bytes, vdupq_n_u8(0x20));
            let signs = or(is(folded, b','), or(is(folded, b'{'), is(folded, b'}')));
            [
                is(bytes, b'"'),
                is(bytes, b'\\'),
                signs,
                or(is(bytes, b'"'), or(is(bytes, b'\n'), is(bytes, 0))),
            ]
        });
        // NEON has no movemask: give each lane its bit, then add neighbours until a byte holds eight.
        let weigh = |hits| vandq_u8(hits, vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201)));
        let bits = |mask: usize| {
            let pairs =
                |low: [uint8x16_t; 4], high: [uint8x16_t; 4]| vpaddq_u8(weigh(low[mask]), weigh(high[mask]));
            let sums = vpaddq_u8(pairs(a, b), pairs(c, d));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        };
        Masks { quotes: bits(0), backslashes: bits(1), signs: bits(2), stops: bits(3) }
    }
}
