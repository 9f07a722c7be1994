#include "consumer/record/names.h"

#include <glib.h>

enum {
    LONGEST_NAME = 48
};

/* The field names for each role, in order of preference. They are in lower case without
 * punctuation, and have a space on either side. Names for the time at which a story was crawled,
 * pushed or changed are deliberately not listed under ROLE_TIME, because using one for a missing
 * time would silently put the story in the wrong hour.
 *
 * The names before a bar decided the identities in directories of format 1 (format1.h), so they and
 * their order must not change. Add names at the end. */
static const struct {
    const char *name;
    const char *fields;
} roles[ROLE_COUNT] = {
    [ROLE_TIME] = {"time",
                   " createtime publishedat datepublish datepublished published pubdate "
                   "publishdate publisheddate publicationdate publishtime publishedtime "
                   "pubtime publishedon publishedutc timepublished webpublicationdate "
                   "firstpublished datetimepub seendate isodate datetime time date dates "
                   "timestamp createdat createdutc created createddate postedat postdate "
                   "articledate newsdate releasedate ts 发布时间 时间 发布日期 日期 "
                   "| publishdatetime publisheddatetime publicationtime publishtimestamp "
                   "publishedtimestamp firstpublicationdate "
                   "dcdate dateposted postedon createdtime createdon datecreated creationdate "
                   "发布时间戳 发表时间 发稿时间 新闻时间 发表日期 创建时间 时间戳 發布時間 "
                   "發佈時間 發表時間 時間 發布日期 發佈日期 "
                   "publishingdate providerpublishtime firstpublishedat displaydate datum fecha "
                   "дата Дата 日付 公開日 날짜 일자 "},
    [ROLE_SOURCE] =
        {"source",
         " mediasource sourcename source publisher publication outlet "
         "newsoutlet sourcedomain site sitename domain sourceid 来源 媒体 "
         "文章来源 | medianame publishername publicationname sourcetitle sourcecommonname "
         "newssource newssite newspaper providername provider feedtitle feedname "
         "新闻来源 信息来源 媒体名称 发布媒体 来源网站 网站名称 公众号 來源 新聞來源 媒體 "
         "channeltitle src quelle fuente источник Источник 언론사 "},
    [ROLE_URL] =
        {"url", " newsurl url link weburl articleurl articlelink permalink canonicalurl "
                "链接 网址 新闻链接 | storyurl posturl 原文链接 文章链接 网页链接 連結 鏈接 網址 "},
    [ROLE_TITLE] = {"title", " title headline webtitle titledisp headlinetext headlines "
                             "articletitle newstitle news 标题 新闻标题 | storytitle posttitle "
                             "文章标题 题目 標題 新聞標題 headlinemain titlerendered titel titre "
                             "titulo título titolo заголовок Заголовок タイトル 見出し 제목 "},
    [ROLE_BODY] =
        {"body", " contenttxtdisp contenttxt maintext fulltext fullcontent articlebody "
                 "bodytext body text contentencoded content contenttext contenthtml "
                 "article articletext selftext description summary abstract "
                 "shortdescription leadparagraph snippet contentsnippet excerpt 正文 内容 "
                 "新闻内容 摘要 | articlecontent newscontent newstext storytext bodyhtml "
                 "rawcontent tweettext tweet "
                 "正文内容 文章内容 新闻正文 全文 微博正文 微博内容 文本 內容 內文 新聞內容 "
                 "plaintext paragraphs story storybody newsbody newsarticle fullarticle fullstory "
                 "maincontent posttext postcontent postbody commenttext messagetext transcript "
                 "contentrendered contentvalue fieldsbodytext fieldsbody extendedtweetfulltext "
                 "notetweettext retweetedstatusextendedtweetfulltext retweetedstatusfulltext "
                 "inhalt texte contenu texto contenido testo текст Текст 本文 본문 "},
    [ROLE_INDUSTRY] = {"industry", " industryname industry category categories sectionname section "
                                   "topic 行业 分类 | 类别 栏目 行業 分類 "},
    [ROLE_HOST] = {"host", " host hostname domain sourcedomain site "},
    [ROLE_LANG] = {"lang", " lang language languagecode 语言 | 語言 "},
    [ROLE_ID] = {"id", " guid uuid "},
    [ROLE_UPDATED] = {"updated", " updatetime updatedat updated datemodify datemodified modifiedat "
                                 "lastmodified 更新时间 "},
    [ROLE_DELETED] = {"deleted", " delflag deleted isdeleted "},
    [ROLE_DAY] = {NULL, " date dates day 发布日期 日期 "},
    [ROLE_SUMMARY] = {NULL, " description "},
    [ROLE_RECORD_ID] = {NULL, " id idstr articleid storyid postid tweetid objectid "},
};

static const struct {
    NameTraits trait;
    const char *names;
} traits[] = {
    {NAME_GROUP, " properties fields attributes thread meta metadata data article item record doc "
                 "document news story post payload "},
    {NAME_LIST,
     " articles posts items results result hits docs documents data records entries "
     "stories news feed response rows list value messages rss channel item entry rdfrdf "},
    {NAME_VALUE, " name title main rendered text value stringvalue timestampvalue integervalue "
                 "booleanvalue date numberlong oid string long int s n term href numberint "},
    {NAME_SUMMARY,
     " description summary abstract shortdescription leadparagraph snippet contentsnippet excerpt "
     "subtitle subheadline subhead subheading alternativeheadline standfirst trailtext teaser dek "
     "lede lead leadtext intro introduction highlights synopsis perex spoilertext articlesummary "
     "newssummary articledescription postexcerpt excerptrendered fieldsstandfirst fieldstrailtext "
     "metadescription ogdescription dcdescription mediadescription itunessummary itunessubtitle "
     "摘要 副标题 导语 简介 副標題 導語 内容简介 内容摘要 新闻摘要 文章摘要 "},
    {NAME_MORE_TEXT, " extendedtweet notetweet retweetedstatus reblog card "},
    {NAME_TWEET,
     " idstr retweetcount edithistorytweetids tweetid conversationid publicmetrics matchingrules "
     "isretweet retweets favoritecount userscreenname userfollowers inreplytostatusid "},
    {NAME_JETSTREAM, " timeus "},
    {NAME_BINLOG, " database "},
    {NAME_WRAPPER,
     " tweet status message editedmessage channelpost editedchannelpost snippet content response "},
    {NAME_TEXT_PART, " html plain sections blocks "},
    {NAME_LAST_TEXT, " message caption "},
    {NAME_UTC_TIME, " dategmt dateutc dateunixtime postdategmt "},
};

const char *role_name(Role role)
{
    return roles[role].name;
}

Role role_named(const char *name)
{
    for (Role role = 0; role < ROLE_NAMED_COUNT; role++)
        if (g_ascii_strcasecmp(name, roles[role].name) == 0)
            return role;
    return ROLE_COUNT;
}

/* Normalises `name` to the form used in the lists. Returns false if it is empty or too long. */
static bool as_listed(Slice name, char listed[LONGEST_NAME])
{
    static const char no_break_space[] = "\u00a0";
    size_t length = 0;
    listed[length++] = ' ';
    for (size_t i = 0; i < name.length; i++) {
        if (length + sizeof " " >= LONGEST_NAME)
            return false;
        if (slice_starts_with((Slice){name.data + i, name.length - i}, slice_of(no_break_space)))
            i++;
        else if (g_ascii_isalnum(name.data[i]) || (name.data[i] & ~G_MAXINT8))
            listed[length++] = g_ascii_tolower(name.data[i]);
    }
    memcpy(listed + length, " ", sizeof " ");
    return length > 1;
}

static uint8_t rank_of(const char *list, const char *name)
{
    uint8_t rank = 0;
    for (const char *at = list; at < name; at++)
        rank = *at == '|' ? RANK_AFTER_FORMAT_1 : rank + (*at == ' ');
    return rank;
}

NameMeaning name_meaning(Slice name)
{
    NameMeaning meaning = {0};
    char listed[LONGEST_NAME];
    if (!as_listed(name, listed))
        return meaning;
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const char *found = strstr(roles[role].fields, listed);
        if (found) {
            meaning.roles |= ROLE_BIT(role);
            meaning.ranks[role] = rank_of(roles[role].fields, found);
        }
    }
    /* Where a record has both, `id` is its own and `_id` a database's. */
    meaning.ranks[ROLE_RECORD_ID] = 2 * meaning.ranks[ROLE_RECORD_ID] + (name.data[0] == '_');
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++)
        if (strstr(traits[i].names, listed))
            meaning.traits |= traits[i].trait;
    return meaning;
}
