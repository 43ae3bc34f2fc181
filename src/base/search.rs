//! Finds a byte, sixteen at a time. The compiler turns the test into vector instructions.

/// How many bytes come before the first that passes the test. For speed, the test must have no branch.
#[inline(always)]
pub fn until(bytes: &[u8], is_wanted: impl Fn(u8) -> bool) -> usize {
    let Some(last) = bytes.len().checked_sub(16) else {
        return bytes.iter().take_while(|&&byte| !is_wanted(byte)).count();
    };
    let mut start = 0;
    loop {
        let mut hits = [0; 16];
        for (hit, &byte) in hits.iter_mut().zip(&bytes[start..start + 16]) {
            *hit = if is_wanted(byte) { 0xff } else { 0 };
        }
        if let Some(first) = super::masks::first_hit(hits) {
            return start + first;
        }
        if start == last {
            return bytes.len();
        }
        // The last sixteen may overlap those before.
        start = last.min(start + 16);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_first_is_found_at_any_place_and_length() {
        for length in 0..70 {
            for place in 0..=length {
                let bytes: Vec<u8> = (0..length).map(|at| u8::from(at == place || at > place + 2)).collect();
                assert_eq!(super::until(&bytes, |byte| byte == 1), place, "of {length}");
            }
        }
    }
}
