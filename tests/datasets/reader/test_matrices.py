import numpy as np
import pandas as pd
import pytest

from cobaya_gengp.errors import InputError

# The table is not sorted, so the matrix has to be reordered with it.
BARE = "1.0 120\n0.2 76\n0.6 97\n"
WITH_ERRORS = "1.0 120 4\n0.2 76 2\n0.6 97 3\n"
MATRIX = np.array([[16, 2, -3], [2, 4, 1.5], [-3, 1.5, 9]])
SORTED = [[4, 1.5, 2], [1.5, 9, -3], [2, -3, 16]]


def text(matrix, separator=" "):
    return "".join(separator.join(map(str, row)) + "\n" for row in np.asarray(matrix))


@pytest.mark.parametrize(
    "matrix",
    [
        text(MATRIX),
        "# covariance\n" + text(MATRIX, ",").replace("\n", ",\r\n"),
        "\ufeffCovariance;;\n" + text(MATRIX, ";").replace(".", ",") + ";;\n",
        "3\n" + text(MATRIX, "\n"),
        "3\n" + text(MATRIX, "\t"),
        text(MATRIX, "\n"),
        "3 3\n" + text(MATRIX),
        "3,3\n" + text(MATRIX, ","),
        pd.DataFrame(MATRIX).to_csv(),
        pd.DataFrame(MATRIX).to_csv(index=False),
    ],
)
def test_forms_of_one_matrix(read, matrix):
    assert read(BARE, matrix).cov.tolist() == SORTED


def test_npy(read, tmp_path):
    path = tmp_path / "cov.npy"
    np.save(path, MATRIX)
    assert read(WITH_ERRORS, cov=path).cov.tolist() == SORTED
    np.save(path, MATRIX.astype(object))
    with pytest.raises(InputError, match="not a NumPy array of numbers"):
        read(BARE, cov=path)


def test_a_cut_applies_to_the_matrix(read):
    assert read(BARE, text(MATRIX), z_min=0.5).cov.tolist() == [[9, -3], [-3, 16]]


def test_a_single_point(read):
    assert read("# [z] [value at z] [quantity]\n0.3 7.9 DV_over_rs", "0.25\n").errors == [0.5]


def test_printed_rounding_is_averaged(read):
    cov = read(BARE, text(MATRIX + np.triu(np.full((3, 3), 1e-4), 1))).cov
    assert cov[0, 1] == cov[1, 0] == pytest.approx(1.50005)


def test_a_correlation_matrix_must_be_declared(read):
    correlation = text(MATRIX / np.outer([4, 2, 3], [4, 2, 3]))
    np.testing.assert_allclose(read(WITH_ERRORS, correlation, correlation=True).cov, SORTED)
    with pytest.raises(InputError, match="diagonal disagrees.*looks like a correlation matrix"):
        read(WITH_ERRORS, correlation)
    with pytest.raises(InputError, match="looks like a correlation matrix"):
        read(BARE, correlation)
    with pytest.raises(InputError, match="needs a column of errors"):
        read(BARE, correlation, correlation=True)
    with pytest.raises(InputError, match="ones on the diagonal"):
        read(WITH_ERRORS, text(MATRIX), correlation=True)


def test_adding_the_errors_is_never_guessed(read):
    table = "#name zcmb zhel dz mb dmb x1 spare\na 0.1 0.11 0 19 {0} 0\nb 0.5 0.49 0 23 {0} 0\n"
    matrix = "2\n0.02\n0.01\n0.01\n0.03\n"
    with pytest.raises(InputError, match="add_errors: true.*add_errors: false"):
        read(table.format(0.2), matrix)
    added = read(table.format(0.2), matrix, add_errors=True)
    np.testing.assert_allclose(added.cov, [[0.06, 0.01], [0.01, 0.07]])
    assert added.z_helio.tolist() == [0.11, 0.49]
    for whole in (read(table.format(0.2), matrix, add_errors=False), read(table.format(0), matrix)):
        assert whole.cov.tolist() == [[0.02, 0.01], [0.01, 0.03]]


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (text(MATRIX[:2, :2]), "has 4 numbers, but 3 rows need 3 x 3"),
        (text(np.tril(MATRIX)), "not symmetric: row 1, column 2"),
        (text(MATRIX - 3.9 * np.eye(3)), "not positive definite, first at the row with z = 0.6"),
        (text(MATRIX).replace("4.0", "nan"), "row 2, column 2: a finite number"),
        (text(MATRIX).replace("4.0", "n/a"), "n/a"),
        (text(MATRIX) + "1 2 3 4\n", "has 13 numbers"),
        ("3\n1\n2\n", "has 3 numbers"),
        ("1,600\t0\t0\n0\t400\t0\n0\t0\t900\n", "decimals or thousands"),
        ("", "has 0 numbers"),
    ],
)
def test_faults_name_the_matrix_file(read, matrix, message):
    with pytest.raises(InputError, match=f"^matrix.txt.*{message}"):
        read(BARE, matrix)
