TYBEC_INLINE $BITS tybec_bits_$TYPE($FLOAT value) {
  const union { $FLOAT value; $BITS bits; } both = {value};
  return both.bits;
}

TYBEC_INLINE $FLOAT tybec_$TYPE($BITS bits) {
  const union { $BITS bits; $FLOAT value; } both = {bits};
  return both.value;
}

TYBEC_INLINE $FLOAT tybec_one_nan_$TYPE($FLOAT value) {
  return value == value ? value : tybec_$TYPE($NAN);
}

TYBEC_INLINE $FLOAT tybec_flush_$TYPE($FLOAT value) {
  return fabs$SUFFIX(value) < $LEAST_NORMAL ? copysign$SUFFIX(0, value) : value;
}

// Equal numbers differ at most in the sign of a zero.
TYBEC_INLINE $FLOAT tybec_min_$TYPE($FLOAT a, $FLOAT b) {
  return a == b ? tybec_$TYPE(tybec_bits_$TYPE(a) | tybec_bits_$TYPE(b)) : a < b || b != b ? a : b;
}

TYBEC_INLINE $FLOAT tybec_max_$TYPE($FLOAT a, $FLOAT b) {
  return a == b ? tybec_$TYPE(tybec_bits_$TYPE(a) & tybec_bits_$TYPE(b)) : a > b || b != b ? a : b;
}

