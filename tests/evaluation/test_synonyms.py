import pytest
from scipy import stats

from vsatool import VsaError
from vsatool.evaluation.questions import filled_lines, read_pairs, read_questions

from support import SAMPLES, write

LETTERED = "1.\tdoctor\na.\tsenate\nb.\tphysician\nc.\tstorm\n{}\n2.\tship\na.\tpain\nb.\tcrowd\nc.\tboat\n{}\n"
LAYOUTS = {
    "csv": "question,answer,0,1,2\ndoctor,physician,senate,physician,storm\nship,boat,pain,crowd,boat\n",
    "saved otherwise": "Quiz\n\nQuestion;Answer;0;1\r\nDoctor;PHYSICIAN;senate;physician\r\nship;boat;pain;boat",
    "bars": "doctor | physician | senate | storm\n\nship | boat | pain | crowd\n",
    "lettered": LETTERED.format("b", "c"),
}


@pytest.fixture
def index(build):
    return build("te", SAMPLES / "notes.txt")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(index, layout):
    marks = index.toefl(write("q.txt", LAYOUTS[layout]))
    assert (marks.correct, marks.total, [item.chosen for item in marks.items]) == (2, 2, ["physician", "boat"])


def test_a_file_of_answers(index, refused):
    write("q.txt", LETTERED.format("", ""))
    marks = index.toefl("q.txt", write("a.txt", "1\t(a,a,-)\t1\tb\n2\t(a,a,-)\t2\ta\n"))
    assert [item.result for item in marks.items] == ["correct", "wrong"]
    refused("toefl te.vsa q.txt", "q.txt, line 1", "--answers")


def test_ties_and_unknown_words_count_as_wrong(build, cli):
    build("te", ["a x", "a y", "a z", "b w"], min_count=1)
    write("q.txt", "x | y | z\nx | y | w\nq | x | y\nx | q | y\n")
    (marks,) = cli("toefl te.vsa q.txt --items --format json").records
    assert [item["result"] for item in marks["items"]] == ["tie", "correct", "unanswered", "unanswered"]
    assert [marks[name] for name in ("correct", "total", "unanswered", "ties")] == [1, 4, 2, 1]
    assert (marks["low"], marks["high"]) == pytest.approx(stats.binomtest(1, 4).proportion_ci(method="wilson"))


@pytest.mark.parametrize("gap", ["\t", " ", ","])
def test_rated_pairs(index, cli, gap):
    pairs = ["doctor physician 9", "ship boat 9", "sea doctor 1", "war senate 4", "ship unheard 6"]
    write("p.txt", "\n".join(["Ratings", "", "Word1 Word2 Rating", *pairs]).replace(" ", gap))
    result = cli("compare te.vsa --batch p.txt --format jsonl")
    assert result.records[-1] == {"a": "ship", "b": "unheard", "score": None}
    expected = stats.spearmanr([record["score"] or 0 for record in result.records], [9, 9, 1, 4, 6]).statistic
    assert f"Spearman {expected:.4f} over 5 rated pairs; 1 unknown" in result.err


def test_pairs_need_no_rating():
    assert read_pairs(write("p.txt", "a\tb\nc\td\t\ne\tf\t2.5\n")) == [
        (1, "a", "b", None),
        (2, "c", "d", None),
        (3, "e", "f", 2.5),
    ]


def all_questions(path):
    return list(read_questions(path, filled_lines(path)))


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_pairs, "# nothing\n", "holds no pairs"),
        (read_pairs, "a\tb\t1\nc\td\thigh\n", "line 2: the rating 'high'"),
        (read_pairs, "a\tb\nc\td\ne\n", "line 3: expected two items"),
        (all_questions, "a | b | c\nd | e\n", "line 2: expected question"),
        (all_questions, "question,answer,0,1\na,b,b,c\nd,e,f,g\n", "line 3: the answer 'e'"),
        (all_questions, "1. a\na. b\nb. c\nwhat now\n", "line 4: expected a question"),
    ],
)
def test_a_faulty_file_is_refused_with_its_line(read, content, message):
    with pytest.raises(VsaError, match=message):
        read(write("faulty.txt", content))
