{# The numbers of sections, appendices, bullets and numbered lists. rendering/word/numbering.py has their ids. #}
{% set kinds = [("decimal", "%1", 400), ("upperLetter", say("Appendix") ~ " %1", 0), ("bullet", "•", 280), ("decimal", "%1.", 280)] %}
<w:numbering xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main">
{% for format, text, indent in kinds %}
<w:abstractNum w:abstractNumId="{{ loop.index }}"><w:multiLevelType w:val="singleLevel"/>
<w:lvl w:ilvl="0"><w:start w:val="1"/><w:numFmt w:val="{{ format }}"/>{% if not indent %}<w:suff w:val="space"/>{% endif %}
<w:lvlText w:val="{{ text }}{{ '' if indent else ' ' }}"/><w:lvlJc w:val="left"/>
<w:pPr><w:ind w:left="{{ indent }}" w:hanging="{{ indent }}"/></w:pPr>
{% if loop.index < 3 %}<w:rPr><w:color w:val="{{ colours.grey[1:] }}"/></w:rPr>{% endif %}
</w:lvl></w:abstractNum>
{% endfor %}
{% for kind in kinds %}<w:num w:numId="{{ loop.index }}"><w:abstractNumId w:val="{{ loop.index }}"/></w:num>{% endfor %}
</w:numbering>
