// The exact sum of numbers of the type $TYPE. It is held as $DIGITS digits of 24 bits, with room for their
// carries, and then a word with a flag for each infinity.

static void $NAME_deposit(int64_t *digits, int64_t sum, uint32_t position) {
  const uint32_t room = 24 - position % 24;
  int64_t *digit = digits + position / 24;
  digit[0] += (sum & ((1 << room) - 1)) << (24 - room);
  digit[1] += sum >> room & 0xffffff;
  digit[2] += sum >> room >> 24 & 0xffffff;
  digit[3] += sum >> room >> 48;
}

$QUICKLY// Adds up to 1024 numbers. Each pass takes those of 29 binades, which sum in plain words.
static void $NAME_add(int64_t *digits, const $BITS *numbers, size_t count) {
$TRY_QUICKLY  const $BITS hidden = ($BITS)1 << $FRACTION;
  uint32_t top = $LOW;
  for (size_t k = 0; k < count; k++) {
    const uint32_t field = (uint32_t)(numbers[k] >> $FRACTION) & $SPECIAL;
    top = field > top ? field : top;
  }
  if (top > $HIGH || top == $SPECIAL) {
    for (size_t k = 0; k < count; k++) {
      const uint32_t field = (uint32_t)(numbers[k] >> $FRACTION) & $SPECIAL;
      if (field > $HIGH || (field == $SPECIAL && numbers[k] % hidden != 0)) digits[$DIGITS] |= 3;
      if (field == $SPECIAL) digits[$DIGITS] |= numbers[k] >> $SIGN ? 2 : 1;
    }
    return;
  }
  while (top != 0) {
    const uint32_t base = top > $LOW + 28 ? top - 28 : $LOW;
    uint32_t next = 0;
    for (uint32_t skip = 0; skip <= $FRACTION; skip += 24) {
      int64_t sum = 0;
      for (size_t k = 0; k < count; k++) {
        const uint32_t field = (uint32_t)(numbers[k] >> $FRACTION) & $SPECIAL;
        const uint32_t scale = field > $LOW ? field : $LOW, lost = $LOW > 1 ? scale - field - (field == 0) : 0;
        const $BITS whole = numbers[k] % hidden | ($BITS)(field != 0) << $FRACTION;
        const $BITS kept = lost > $FRACTION ? 0 : whole >> lost;
        const uint32_t below = scale < base && kept != 0 ? scale : 0, is_taken = scale - base <= top - base;
        const uint32_t piece = (uint32_t)(kept >> skip) & 0xffffff & (0 - is_taken), negative = (uint32_t)(numbers[k] >> $SIGN);
        sum += (int64_t)((uint64_t)(int64_t)(int32_t)((piece ^ (0 - negative)) + negative) << ((scale - base) & 31));
        next = below > next ? below : next;
      }
      $NAME_deposit(digits, sum, base - $LOW + skip);
    }
    top = next;
  }
}

// Rounds the sum to the nearest, or the even one of two, and starts the next.
static $BITS $NAME_take(int64_t *digits) {
  const $BITS infinity = ($BITS)$SPECIAL << $FRACTION;
  const int64_t flags = digits[$DIGITS];
  int64_t carry = 0;
  for (int i = 0; i < $DIGITS; i++) carry = (carry + digits[i]) >> 24;
  const int negative = flags ? flags == 2 : carry < 0;
  int top = 0, lead = 0;
  carry = 0;
  for (int i = 0; i < $DIGITS; i++) {
    carry += negative ? -digits[i] : digits[i];
    digits[i] = carry & 0xffffff;
    carry >>= 24;
    top = digits[i] != 0 ? i : top;
  }
  while (digits[top] >> lead > 1) lead++;
  // One less than the exponent field. The significand gets a guard bit and a sticky one.
  const int normal = 24 * top + lead - $FRACTION + $LOW - 1, field = normal > 0 && digits[top] != 0 ? normal : 0;
  $BITS kept = 0;
  for (int i = 0; i <= top; i++) {
    const int at = 24 * i + $LOW + 1 - field, lost = at > -24 ? -at : 24;
    if (digits[i] != 0) kept |= at >= 0 ? ($BITS)digits[i] << at : ($BITS)(digits[i] >> lost | (digits[i] % (1 << lost) != 0));
  }
  memset(digits, 0, ($DIGITS + 1) * sizeof *digits);
  if (flags == 3) return infinity | ($BITS)1 << $FRACTION >> 1;
  const $BITS rounded = (($BITS)field << $FRACTION) + (kept >> 2) + ((kept & 2) != 0 && (kept & 5) != 0);
  return ($BITS)negative << $SIGN | (flags || field >= $SPECIAL - 1 ? infinity : rounded);
}

