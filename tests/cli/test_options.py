import argparse

from cobaya_gengp.cli import options


def parse(text):
    parser = argparse.ArgumentParser()
    options.add_data(parser)
    options.add_model(parser)
    return parser.parse_args(text.split())


def test_file_options_go_to_tables_and_cuts_to_all():
    given = (
        "a.csv desi_dr2 b.csv --cov none --cov b.txt --correlation --z-max 2 --columns z,H,error"
    )
    shared = {"columns": "z,H,error", "z_max": 2}
    assert options.data_spec(parse(given)) == [
        {"path": "a.csv", **shared},
        {"name": "desi_dr2", "z_max": 2},
        {"path": "b.csv", "cov": "b.txt", "correlation": True, **shared},
    ]


def test_named_columns_and_a_false_flag():
    (entry,) = options.data_spec(parse("a.csv --columns z=zhd,error=total --no-add-errors"))
    assert entry == {
        "path": "a.csv",
        "columns": "z=zhd,error=total",
        "add_errors": False,
    }


def test_priors():
    given = parse("--prior nu=2.5 --prior log10_l_f=-1,1 --prior sigma_f=[0,200]")
    assert options.priors(given) == {"nu": 2.5, "log10_l_f": [-1, 1], "sigma_f": [0, 200]}
