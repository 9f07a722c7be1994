/* The lists are model-written, and folded as terms are. They leave out words of one language that
 * mean something in English news, such as German `war` and `die` or French `car` and `son`. */
#include "index/query/aggregate/terms/word_kinds.h"

#include "index/text/analyser.h"

#include <glib.h>
#include <pthread.h>

enum {
    LISTED_BYTES_MAX = 31
};

static const char *const FUNCTION_WORDS[] = {
    /* English, with what is left of contractions once they are split at the apostrophe. */
    "about above according across after again against ago all almost along already also although "
    "always am amid among an and another any anyone anything are aren around as at be because been "
    "before behind being below between both but by can cannot could couldn did didn do does doesn "
    "doing don down during each either else etc even ever every few for from further get gets got "
    "had hadn has hasn have haven having he her here hers herself him himself his how however if "
    "in including into is isn it its itself just least less let like ll many may me might more "
    "most mr mrs ms much must my myself neither never no nor not now of off often on once one only "
    "onto or other others our ours ourselves out over own per re said same say saying says shall "
    "she should shouldn since so some something still such than that the their theirs them "
    "themselves then there these they this those though three through to told too toward towards "
    "two under until up upon us ve very via vs was wasn we well were weren what when where whether "
    "which while who whom whose why will with within without would wouldn yet you your yours "
    "yourself com http https www",
    "accordingly actually afterwards ahead albeit alongside altogether amidst amongst anybody "
    "anymore anyway anywhere apart apparently approximately aside away basically beneath beside "
    "besides beyond certainly consequently currently despite elsewhere enough especially "
    "essentially eventually everybody everyone everything everywhere furthermore hence hereby "
    "herein indeed inside instead lately likewise maybe meanwhile merely moreover mostly namely "
    "nearly nevertheless nobody none nonetheless nothing notably notwithstanding nowhere "
    "otherwise ought outside particularly perhaps previously probably quite rather really "
    "recently regarding regardless reportedly respectively several similarly simply somebody "
    "somehow someone sometimes somewhat somewhere soon subsequently thereafter thereby therefore "
    "throughout thus till together unless unlike usually various versus whatever whenever "
    "whereas whereby wherein wherever whichever whilst whoever yourselves",
    /* French */
    "apres au aussi aux avait avec ce ces cette comme dans de des du elle en est et ete etre il "
    "ils je la le les leur lui mais ne nous ont ou par pas plus pour qu que qui sa se selon ses "
    "sont sur tout un une vous",
    /* German */
    "aber als auch auf aus bei bis das dass dem den der ein eine einem einen einer er es fur haben "
    "ich im ist mit nach nicht noch nur oder sich sie sind uber um und vom von vor werden wie wir "
    "wird wurde zu zum zur",
    /* Spanish, Portuguese, Italian */
    "al ao che com como con da del della di dos el entre esta este foi fue gli ha las lo los mas "
    "na nao nel non os para pero por sobre su sus uma una",
    /* Russian, Ukrainian */
    "без более будет был была были было во все да для до его ее если еще же за из или их как ко "
    "ли мы на не но об он она они от по под после при про со так также то того уже что чтобы это "
    "этом від що як та це",
    /* Arabic */
    "في من على إلى عن أن إن مع هذا هذه التي الذي ما لا كان قد بعد بين",
    /* Chinese */
    "一个 一些 一直 不是 不断 与其 为了 之一 之后 之间 也是 什么 他们 他的 以上 以及 以来 但是 "
    "你们 "
    "作为 其中 其他 可以 可能 同时 因为 因此 她们 如果 它们 对于 就是 已经 并且 我们 或者 所以 "
    "所有 方面 是否 正在 没有 然后 由于 目前 自己 虽然 表示 还是 还有 这个 这些 这是 这样 这种 "
    "这一 进一步 进行 通过 那些 那个 都是 而且 关于 随着 一步 的是",
    "按照 根据 此外 其次 然而 从而 不仅 不过 只有 只要 尽管 即使 无论 为此 对此 此次 本次 同一 "
    "其间 期间 左右 一起 比上 所作 所在 位于 党的",
    "的 了 在 和 是 对 与 将 等 为 及 也 就 都 把 被 从 向 于 并 或 而 这 那 该 其 各 每 已 还 又 "
    "要 "
    "有 让 由 给 说 称 他 她 它 我 你 们 个 之 以 到 着 不 后 前 时 愿 年 月 日 の に は を が と "
    "で も へ",
    /* Japanese, Korean */
    "から こと この これ され した して する その それ です として など について ます まで もの "
    "ある いる ない よう 그리고 그러나 것으로 대한 대해 위해 있는 있다 통해 했다",
    /* Thai */
    "ที่ และ การ ของ ใน ได้ ให้ มี เป็น ความ จะ กับ ว่า จาก โดย เพื่อ ไม่ นี้ ซึ่ง ไป มา แล้ว ก็ หรือ ยัง อย่าง ด้วย",
    "ทั้ง ต่อ ถึง ตาม แต่ เมื่อ อยู่ ขึ้น ยิ่ง อีก ทุก นั้น เช่น ต้อง สามารถ ดัง ดังกล่าว กล่าว กัน แห่ง ผู้ นาย "
    "นาง นางสาว ทาง รวม พร้อม ทำ สำหรับ ระหว่าง เพราะ คือ แก่ จึง ต่าง ต่างๆ วัน ปี รับ เข้า ออก ขอ นำ ด้าน ส่วน "
    "ได้แก่",
};

static const char *const CALENDAR_WORDS[] = {
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri "
    "sat mondays tuesdays wednesdays thursdays fridays saturdays sundays january february march "
    "april june july august september october november december jan feb mar apr jun jul aug sep "
    "sept oct nov dec today tonight tomorrow yesterday weekend week morning afternoon evening "
    "gmt utc",
    "lundi mardi mercredi jeudi vendredi samedi dimanche janvier fevrier avril mai juin juillet "
    "aout septembre octobre novembre decembre",
    "montag dienstag mittwoch donnerstag freitag samstag sonntag januar februar marz juni juli "
    "oktober dezember",
    "lunes martes miercoles jueves viernes sabado domingo enero febrero marzo abril junio julio "
    "agosto septiembre octubre noviembre diciembre",
    "понедельник вторник среду четверг пятницу субботу воскресенье января февраля марта апреля мая "
    "июня июля августа сентября октября ноября декабря сегодня вчера завтра",
    "今天 昨天 明天 今日 昨日 明日 当天 当日 今年 去年 明年 上午 下午 今晚 星期 星期一 星期二 "
    "星期三 "
    "星期四 星期五 星期六 星期日 星期天 周一 周二 周三 周四 周五 周六 周日 周末 一月 二月 三月 "
    "四月 "
    "五月 六月 七月 八月 九月 十月 十一月 十二月 近日 日前",
    "มกราคม กุมภาพันธ์ มีนาคม เมษายน พฤษภาคม มิถุนายน กรกฎาคม สิงหาคม กันยายน ตุลาคม พฤศจิกายน ธันวาคม "
    "จันทร์ อังคาร พุธ พฤหัสบดี ศุกร์ เสาร์ อาทิตย์ วันนี้",
};

static GHashTable *kinds;

static void add_lists(const char *const *lists, size_t count, WordKind kind)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GString) folded = g_string_new(NULL);
        analyser_fold(slice_of(lists[i]), folded);
        g_autofree char **words = g_strsplit(folded->str, " ", -1);
        for (char **word = words; *word; word++)
            g_hash_table_insert(kinds, *word, GINT_TO_POINTER(kind));
    }
}

static void load_lists(void)
{
    kinds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    add_lists(FUNCTION_WORDS, G_N_ELEMENTS(FUNCTION_WORDS), WORD_FUNCTION);
    add_lists(CALENDAR_WORDS, G_N_ELEMENTS(CALENDAR_WORDS), WORD_CALENDAR);
}

/* A number in Chinese numerals, perhaps with the sign of an ordinal or a counter: 第十五次. */
static bool is_chinese_number(const char *word)
{
    size_t numerals = 0;
    for (const char *at = word; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_utf8_strchr("〇零一二三四五六七八九十百千万亿", -1, character))
            numerals++;
        else if (!g_utf8_strchr(at == word ? "第" : "次届个", -1, character))
            return false;
    }
    return numerals > 0;
}

/* The first character of a word, or 0 if it has none that is valid. */
static gunichar first_character(Slice term)
{
    gunichar first = g_utf8_get_char_validated(term.data, (gssize)term.length);
    return g_unichar_validate(first) ? first : 0;
}

bool word_is_characters(Slice term)
{
    return first_character(term) > SCHAR_MAX &&
           (analyser_flags((Slice){term.data, (size_t)(g_utf8_next_char(term.data) - term.data)}) &
            FORM_CHARACTER);
}

bool word_is_unspaced(Slice term)
{
    return word_is_characters(term) &&
           g_unichar_get_script(first_character(term)) != G_UNICODE_SCRIPT_HANGUL;
}

WordKind word_kind(Slice term)
{
    static const char *const DATE_ENDINGS[] = {"st", "nd", "rd", "th", "am", "pm", NULL};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_lists);
    if (term.length > LISTED_BYTES_MAX)
        return WORD_CONTENT;
    char word[LISTED_BYTES_MAX + 1] = {0};
    memcpy(word, term.data, term.length);

    const char *after_digits = word + strspn(word, "0123456789.,");
    if (!*word || !g_utf8_validate(word, -1, NULL))
        return WORD_FUNCTION;
    if (!*after_digits)
        return WORD_NUMBER;
    if (after_digits > word && g_strv_contains(DATE_ENDINGS, after_digits))
        return WORD_CALENDAR;
    WordKind listed = (WordKind)GPOINTER_TO_INT(g_hash_table_lookup(kinds, word));
    gunichar first = g_utf8_get_char(word);
    if (listed != WORD_CONTENT)
        return listed;
    if (!*g_utf8_next_char(word) && (g_unichar_isalnum(first) || g_unichar_ismark(first)))
        return WORD_LETTER;
    return first > SCHAR_MAX && is_chinese_number(word) ? WORD_NUMBER : WORD_CONTENT;
}
