{# The styles of the Word file. Sizes and spaces are in points. A style's id is its name without spaces. #}
{% macro font(size=none, colour=none, bold=false, mono=false, underline=false) %}
<w:rPr>
{% if mono %}<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>{% endif %}
{% if bold %}<w:b/><w:bCs/>{% endif %}
{% if colour %}<w:color w:val="{{ colour[1:] }}"/>{% endif %}
{% if size %}<w:sz w:val="{{ (2 * size) | int }}"/><w:szCs w:val="{{ (2 * size) | int }}"/>{% endif %}
{% if underline %}<w:u w:val="single"/>{% endif %}
</w:rPr>
{% endmacro %}

{% macro line(side, width, colour, space=0) %}
<w:{{ side }} w:val="single" w:sz="{{ (8 * width) | int }}" w:space="{{ space }}" w:color="{{ colour[1:] }}"/>
{% endmacro %}

{% macro paragraph(name, look, before=0, after=0, id=none, base="Normal", keep=false, level=none, border="", fill=none, tab=none, height=none) %}
<w:style w:type="paragraph" w:styleId="{{ id or name.replace(' ', '') }}"><w:name w:val="{{ name }}"/>
<w:basedOn w:val="{{ base }}"/>{% if keep %}<w:next w:val="BodyText"/>{% endif %}<w:qFormat/>
<w:pPr>
{% if keep %}<w:keepNext/><w:keepLines/>{% endif %}
{% if border %}<w:pBdr>{{ border }}</w:pBdr>{% endif %}
{% if fill %}<w:shd w:val="clear" w:color="auto" w:fill="{{ fill[1:] }}"/>{% endif %}
{% if tab %}<w:tabs><w:tab w:val="left" w:pos="{{ 20 * tab }}"/></w:tabs>{% endif %}
<w:spacing w:before="{{ (20 * before) | int }}" w:after="{{ (20 * after) | int }}" w:line="{{ 20 * height if height else 240 }}" w:lineRule="{{ 'exact' if height else 'auto' }}"/>
{% if level is not none %}<w:outlineLvl w:val="{{ level }}"/>{% endif %}
</w:pPr>
{{ look }}
</w:style>
{% endmacro %}

{% macro character(name, look) %}
<w:style w:type="character" w:styleId="{{ name.replace(' ', '') }}"><w:name w:val="{{ name }}"/>{{ look }}</w:style>
{% endmacro %}

{% macro table(name, top, left, bottom, right, borders="", under_head="") %}
<w:style w:type="table" w:styleId="{{ name.replace(' ', '') }}"><w:name w:val="{{ name }}"/>
<w:tblPr><w:tblInd w:w="0" w:type="dxa"/><w:tblBorders>{{ borders }}</w:tblBorders><w:tblCellMar>
{% for side, space in (("top", top), ("left", left), ("bottom", bottom), ("right", right)) %}
<w:{{ side }} w:w="{{ (20 * space) | int }}" w:type="dxa"/>
{% endfor %}
</w:tblCellMar></w:tblPr>
{% if under_head %}<w:tblStylePr w:type="firstRow"><w:tcPr><w:tcBorders>{{ under_head }}</w:tcBorders></w:tcPr></w:tblStylePr>{% endif %}
</w:style>
{% endmacro %}

{% set accent, muted = colours.accent, colours.muted %}
{% set rules = line("bottom", 0.5, colours.rule) + line("insideH", 0.5, colours.rule) %}
<w:styles xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
<w:docDefaults><w:rPrDefault><w:rPr>
<w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:eastAsia="DengXian" w:cs="Calibri"/>
<w:lang w:val="{{ {'en': 'en-GB', 'zh': 'en-GB'}.get(language, language) }}" w:eastAsia="zh-CN"/>
</w:rPr></w:rPrDefault><w:pPrDefault/></w:docDefaults>
<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/>
<w:pPr><w:widowControl/></w:pPr>{{ font(9.5, colours.ink) }}</w:style>

{{ paragraph("Body Text", "", after=3) }}
{{ paragraph("Lead", "", after=4, base="BodyText", keep=true) }}
{{ paragraph("Title", font(17), after=3) }}
{{ paragraph("Subtitle", font(10.5), after=4) }}
{{ paragraph("Answer", font(11), after=4) }}
{{ paragraph("Main Risk", font(10)) }}
{{ paragraph("Key Figure", font(22, accent, bold=true)) }}
{{ paragraph("heading 1", font(15, accent, bold=true), 20, 5, id="Heading1", keep=true, level=0, border=line("top", 1, accent, 6)) }}
{{ paragraph("heading 2", font(11, accent, bold=true), 7, 2, id="Heading2", keep=true, level=1) }}
{{ paragraph("heading 3", font(10, muted, bold=true), 8, 2, id="Heading3", keep=true, level=2) }}
{{ paragraph("TOC Heading", font(15, accent, bold=true), after=5, keep=true) }}
{{ paragraph("toc 1", "", after=2, id="TOC1", tab=60) }}
{{ paragraph("caption", font(10, bold=true), 10, 3, id="Caption", keep=true) }}
{{ paragraph("Figure", "", after=2) }}
{{ paragraph("Note", font(7.5, muted), 3, 3) }}
{{ paragraph("List Paragraph", "", after=2) }}
{{ paragraph("Quote", font(colour=muted), 2, 4, border=line("left", 1.5, colours.rule, 8)) }}
{{ paragraph("Code Block", font(7, mono=true), 2, 6, fill="#f3f5f7") }}
{{ paragraph("Table Text", font(9)) }}
{{ paragraph("Glossary", font(8)) }}
{{ paragraph("Table Detail", font(7.5, muted)) }}
{{ paragraph("Table Heading", font(7.5, muted, bold=true)) }}
{{ paragraph("Signature Line", font(9), before=3) }}
{{ paragraph("After Table", font(2), height=4) }}
{{ paragraph("header", font(7.5, muted), id="Header") }}
{{ paragraph("footer", font(7.5, muted), id="Footer") }}

{{ character("Strong", font(bold=true)) }}
{{ character("Quiet", font(colour=muted)) }}
{{ character("Small", font(7.5, muted)) }}
{{ character("Strong Accent", font(colour=accent, bold=true)) }}
{{ character("Better", font(colour=colours.met)) }}
{{ character("Code", font(8, mono=true)) }}
{{ character("Hyperlink", font(colour=accent, underline=true)) }}
{% for name, colour in {"Good": colours.met, "Bad": colours.red, "Open": colours.amber, "Approved": colours.green, "Neutral": muted}.items() %}
{{ character("Status " ~ name, font(colour=colour, bold=true)) }}
{% endfor %}

{{ table("Report Table", 1.5, 4, 1.5, 4, rules, line("bottom", 0.75, colours.grey)) }}
{{ table("Report Matrix", 2.5, 1, 2.5, 1, line("insideH", 1, "#ffffff") + line("insideV", 1, "#ffffff")) }}
{{ table("Report Entries", 2, 0, 2, 6, rules) }}
{{ table("Report Facts", 4, 0, 2, 10, line("top", 1, accent)) }}
{{ table("Report Test Facts", 2, 0, 0, 6, line("top", 0.5, colours.rule)) }}
{% set frame %}{% for side in ("top", "left", "bottom", "right") %}{{ line(side, 0.75, colours.rule) }}{% endfor %}{% endset %}
{{ table("Report Risk", 5, 9, 5, 6, frame) }}
{{ table("Report Box", 6, 9, 2, 9) }}
{{ table("Report Layout", 0, 0, 0, 9) }}
</w:styles>
