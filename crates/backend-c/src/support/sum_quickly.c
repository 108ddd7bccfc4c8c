// Adds the numbers in one pass, if their exponents are close enough. Adding 1.5 * 2^52 units to a double leaves a
// whole number of units in its low bits, which cuts each number into two words.
static int $NAME_add_quickly(int64_t *digits, const uint32_t *numbers, size_t count) {
  uint32_t most = 0, least = UINT32_MAX;
  for (size_t k = 0; k < count; k++) {
    const uint32_t doubled = numbers[k] << 1;
    most = doubled > most ? doubled : most;
    least = doubled - 1 < least ? doubled - 1 : least;
  }
  const uint32_t top = most >> 24, bottom = least >> 24 > 1 ? least >> 24 : 1;
  if (most == 0) return 1;
  if (top > $HIGH || top == $SPECIAL || bottom < $LOW || top > bottom + 76) return 0;
  const uint32_t cut = top > bottom + 26 ? top - 26 : bottom;
  const uint64_t coarse = (uint64_t)(2 * (cut - 150 + 52 + 1023) + 1) << 51, fine = coarse - ((uint64_t)(cut - bottom) << 52);
  uint64_t upper = 0 - count * coarse, lower = 0 - count * fine;
  for (size_t k = 0; k < count; k++) {
    const double whole = tybec_float32(numbers[k]), rounded = whole + tybec_float64(coarse);
    upper += tybec_bits_float64(rounded);
    lower += tybec_bits_float64(whole - (rounded - tybec_float64(coarse)) + tybec_float64(fine));
  }
  $NAME_deposit(digits, (int64_t)upper, cut - $LOW);
  $NAME_deposit(digits, (int64_t)lower, bottom - $LOW);
  return 1;
}

