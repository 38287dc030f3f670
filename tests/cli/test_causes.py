"""An error or a warning names its cause, and stays short."""

from support import write


def test_a_filter_on_a_corpus_of_vectors_only_blames_that(cli, refused):
    write("notes.jsonl", '{"text": "a calm sea", "year": 2001}\n{"text": "a rough sea", "year": 2002}\n')
    cli("index-corpus notes.jsonl -o notes.vsa --vectors-only")
    refused("query notes.vsa sea --where year=2001", "'year'", "--vectors-only keeps no fields")


def test_too_close_a_window_shows_how_the_words_are_counted(cli, refused):
    write("notes.txt", "학교에 가요 오늘\n오늘 학교\n")
    cli("index-corpus notes.txt -o notes.vsa")
    refused("proximity notes.vsa 학교에 가요 --within 1", "at least 4", "학 교 에 가 요")
    assert cli("proximity notes.vsa 학교에 가요 --within 4").out.count("학교에 가요") == 1


def test_only_the_first_of_many_lost_columns_are_named(cli):
    write("t.csv", ",".join("abcdefghijkl") + "\n" + ",".join("1" * 12) + "\n")
    cli("index-table t.csv -o t.vsa")
    write("t.csv", "a\n1\n")
    assert "'h', 'i' and 3 more among" in cli("index-table t.csv -o t.vsa --quiet").err
