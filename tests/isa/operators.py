"""The generated PyTorch operators, beside PyTorch's own. The generated modules must be on the path."""

import unittest

import torch
import xcorners_torch  # noqa: F401
import xdsp_torch  # noqa: F401
import xmatrix_torch  # noqa: F401

matrix = torch.ops.xmatrix
SHAPES = [(16, 16, 16), (1, 1, 1), (37, 70, 21), (130, 9, 65), (3, 0, 4), (0, 5, 2)]
# Each type, that of its products, and the error that 70 roundings may make.
TYPES = [
    (torch.int8, torch.int8, 0),
    (torch.int16, torch.int32, 0),
    (torch.int32, torch.int32, 0),
    (torch.float16, torch.float16, 0.1),
    (torch.float32, torch.float32, 1e-4),
    (torch.float64, torch.float64, 1e-12),
]


def random(dtype, *shape):
    if dtype.is_floating_point:
        return torch.randn(shape, dtype=torch.float64).to(dtype)
    return torch.randint(torch.iinfo(dtype).min, torch.iinfo(dtype).max, shape, dtype=dtype)


def wide(tensor):
    return tensor.to(torch.float64 if tensor.is_floating_point() else torch.int64)


class Operators(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(1)

    def close(self, actual, exact, dtype, error):
        torch.testing.assert_close(actual, exact.to(dtype), rtol=0, atol=error)

    def test_products_match_matmul(self):
        for dtype, product, error in TYPES:
            for rows, depth, columns in SHAPES:
                a, b, x = random(dtype, rows, depth), random(dtype, columns, depth).T, random(dtype, depth)
                total = product if dtype.is_floating_point else torch.int32
                c, y = random(product, rows, columns), random(total, rows)
                exact = torch.matmul(wide(a), wide(b))
                self.close(matrix.matmul(a, b), exact, product, error)
                self.close(matrix.addmm(c, a, b), wide(c) + exact, product, error)
                self.close(matrix.addmv(y, a, x), wide(y) + torch.matmul(wide(a), wide(x)), total, error)

    def test_the_three_forms_agree_even_on_overlapping_tensors(self):
        a, b = random(torch.int32, 20, 20), random(torch.int32, 20, 20)
        expected, out, before = a + torch.matmul(a, b), torch.empty(0, dtype=torch.int32), a.clone()
        self.assertTrue(torch.equal(matrix.addmm(a, a, b), expected) and torch.equal(a, before))
        self.assertIs(matrix.addmm(a, a, b, out=out), out)
        self.assertIs(matrix.addmm_(a, a, b), a)
        self.assertTrue(torch.equal(out, expected) and torch.equal(a, expected))

    def test_instructions_on_integer_registers_make_operators_too(self):
        a, b, c = (random(torch.int64, 50) for _ in range(3))
        self.assertTrue(torch.equal(torch.ops.xdsp.addcmul(a, b, c), a * b + c))
        a, b = random(torch.int8, 7), random(torch.int8, 7)
        self.close(torch.ops.xcorners.add8(a, b), (wide(a) + wide(b)).clamp(-128, 127), torch.int8, 0)
        a, b = random(torch.int32, 5, 9), random(torch.int32, 9)
        self.assertTrue(torch.equal(torch.ops.xcorners.dots(a, b, 1), torch.matmul(a, b)))

    def test_wrong_types_and_shapes_are_refused(self):
        a, b = torch.ones(2, 3), torch.ones(3, 4)
        for error, words, call in [
            (TypeError, "float32, float32", lambda: matrix.matmul(a, b.double())),
            (ValueError, "`b` has 2 along k, not 3", lambda: matrix.matmul(a, a)),
            (ValueError, "`a` has 1 axes, not 2", lambda: matrix.matmul(a[0], b)),
            (ValueError, r"gives \[2, 4\]", lambda: matrix.matmul_(a, b)),
            (TypeError, "torch.int32", lambda: matrix.matmul(a, b, out=torch.ones(2, 4).int())),
            (RuntimeError, "no gradient", lambda: matrix.matmul(a.clone().requires_grad_(), b)),
        ]:
            with self.assertRaisesRegex(error, words):
                call()


if __name__ == "__main__":
    unittest.main()
