size_t $TOP(const uint8_t *in, size_t in_bits, uint8_t *out) {
  const size_t out_bits = $TOP_out_bits(in_bits);
  tybec_cursor at = {in, out, in_bits / 8 + (in_bits % 8 > 0), out_bits / 8 + (out_bits % 8 > 0)};
  void (*fast)(tybec_cursor *) = NULL;
$CHOICE  if (fast) fast(&at);
  tybec_portable(&at);
  // The last blocks go through copies, which have room for whole words.
  while (at.out_left > 0) {
    uint8_t from[$IN_REACH] = {0}, to[$OUT_REACH];
    tybec_cursor copy = {from, to, sizeof from, sizeof to};
    const size_t taken = at.in_left < $IN_STEP ? at.in_left : $IN_STEP, given = at.out_left < $OUT_STEP ? at.out_left : $OUT_STEP;
    memcpy(from, at.in, at.in_left < sizeof from ? at.in_left : sizeof from);
    tybec_portable(&copy);
    memcpy(at.out, to, given);
    at.in += taken, at.in_left -= taken, at.out += given, at.out_left -= given;
  }
  if (out_bits % 8 > 0) out[out_bits / 8] &= (uint8_t)~(0xff $AWAY out_bits % 8);
  return out_bits;
}
