find_file(CHINESE_LEXICON lex-main.lex PATH_SUFFIXES share/friso/dict/UTF-8 NO_CMAKE_FIND_ROOT_PATH
          DOC "Friso's Chinese words")
if(NOT CHINESE_LEXICON)
  message(FATAL_ERROR "Friso's lex-main.lex is missing: install the package friso-dict, "
                      "or give its path with -DCHINESE_LEXICON=FILE")
endif()
tidings_embed(tidings_index chinese_lexicon ${CHINESE_LEXICON})
