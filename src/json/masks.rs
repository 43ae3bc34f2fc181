//! The only vector code: one function per instruction set that turns 64 bytes into bit masks.
#![allow(unsafe_code)]

/// Bit `n` of each mask describes byte `n`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Masks {
    pub quotes: u64,
    pub backslashes: u64,
    /// `{` and `[`, which differ only in bit 0x20.
    pub opens: u64,
    /// `}` and `]`, likewise.
    pub closes: u64,
    /// Newline and NUL.
    pub line_ends: u64,
}

impl Masks {
    /// Adds the masks of the bytes that start at byte `shift`, in the order of the fields.
    #[inline(always)]
    fn add(&mut self, shift: usize, [quotes, backslashes, opens, closes, line_ends]: [u64; 5]) {
        self.quotes |= quotes << shift;
        self.backslashes |= backslashes << shift;
        self.opens |= opens << shift;
        self.closes |= closes << shift;
        self.line_ends |= line_ends << shift;
    }
}

/// An algorithm over masks. It is compiled once per instruction set, with the kernel inlined.
pub trait OverMasks {
    type Output;
    fn run(self, masks: impl Fn(&[u8; 64]) -> Masks) -> Self::Output;
}

/// Runs an algorithm with the best kernel that this processor has.
pub fn with_best_kernel<A: OverMasks>(algorithm: A) -> A::Output {
    #[cfg(target_arch = "x86_64")]
    {
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt") {
            // SAFETY: both features were just detected.
            return unsafe { x86::with_avx2(algorithm) };
        }
        algorithm.run(x86::sse2)
    }
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    return algorithm.run(neon);
    #[cfg(not(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little"))))]
    algorithm.run(portable)
}

/// The kernel for other processors, and the tests' oracle.
#[allow(dead_code)]
pub fn portable(block: &[u8; 64]) -> Masks {
    let mut masks = Masks::default();
    for (at, &byte) in block.iter().enumerate() {
        let folded = byte | 0x20;
        let hits = [byte == b'"', byte == b'\\', folded == b'{', folded == b'}', byte == b'\n' || byte == 0];
        masks.add(at, hits.map(u64::from));
    }
    masks
}

#[cfg(target_arch = "x86_64")]
pub mod x86 {
    use super::{Masks, OverMasks};
    use std::arch::x86_64::*;

    #[target_feature(enable = "avx2,popcnt")]
    pub fn with_avx2<A: OverMasks>(algorithm: A) -> A::Output {
        algorithm.run(|block| {
            let mut masks = Masks::default();
            for shift in [0, 32] {
                // SAFETY: the 32 bytes from `shift` lie inside the block, and the load may be unaligned.
                let bytes = unsafe { _mm256_loadu_si256(block.as_ptr().add(shift).cast()) };
                let folded = _mm256_or_si256(bytes, _mm256_set1_epi8(0x20));
                let equal = |vector, byte: u8| _mm256_cmpeq_epi8(vector, _mm256_set1_epi8(byte as i8));
                let bits = |hits| u64::from(_mm256_movemask_epi8(hits) as u32);
                let find = |vector, byte| bits(equal(vector, byte));
                let ends = bits(_mm256_or_si256(equal(bytes, b'\n'), equal(bytes, 0)));
                masks.add(
                    shift,
                    [find(bytes, b'"'), find(bytes, b'\\'), find(folded, b'{'), find(folded, b'}'), ends],
                );
            }
            masks
        })
    }

    #[inline(always)]
    pub fn sse2(block: &[u8; 64]) -> Masks {
        let mut masks = Masks::default();
        for shift in [0, 16, 32, 48] {
            // SAFETY: every x86-64 has SSE2; the 16 bytes from `shift` lie inside the block.
            unsafe {
                let bytes = _mm_loadu_si128(block.as_ptr().add(shift).cast());
                let folded = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
                let equal = |vector, byte: u8| _mm_cmpeq_epi8(vector, _mm_set1_epi8(byte as i8));
                let find = |vector, byte| _mm_movemask_epi8(equal(vector, byte)) as u64;
                let ends = find(bytes, b'\n') | find(bytes, 0);
                masks.add(
                    shift,
                    [find(bytes, b'"'), find(bytes, b'\\'), find(folded, b'{'), find(folded, b'}'), ends],
                );
            }
        }
        masks
    }
}

#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
#[inline(always)]
fn neon(block: &[u8; 64]) -> Masks {
    use std::arch::aarch64::*;
    let mut masks = Masks::default();
    // SAFETY: NEON is part of every aarch64 target with std; the load reads exactly the block.
    unsafe {
        let uint8x16x4_t(a, b, c, d) = vld1q_u8_x4(block.as_ptr());
        // NEON has no movemask: give each lane its bit, then add neighbours until a byte holds eight.
        let weights = vreinterpretq_u8_u64(vdupq_n_u64(0x8040_2010_0804_0201));
        let find = |fold: u8, byte: u8| {
            let hits =
                |bytes| vandq_u8(vceqq_u8(vorrq_u8(bytes, vdupq_n_u8(fold)), vdupq_n_u8(byte)), weights);
            let sums = vpaddq_u8(vpaddq_u8(hits(a), hits(b)), vpaddq_u8(hits(c), hits(d)));
            vgetq_lane_u64::<0>(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)))
        };
        let ends = find(0, b'\n') | find(0, 0);
        masks.add(0, [find(0, b'"'), find(0, b'\\'), find(0x20, b'{'), find(0x20, b'}'), ends]);
    }
    masks
}
