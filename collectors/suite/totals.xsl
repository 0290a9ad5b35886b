<!-- What each customer spent, in order of name. -->
<xsl:stylesheet version="1.0" xmlns:xsl="http://www.w3.org/1999/XSL/Transform">
  <xsl:output method="text"/>
  <xsl:key name="by" match="order" use="@customer"/>
  <xsl:template match="/orders">
    <xsl:for-each select="order[generate-id() = generate-id(key('by', @customer)[1])]">
      <xsl:sort select="@customer"/>
      <xsl:value-of select="concat(@customer, ' ', sum(key('by', @customer)/item/price), '&#10;')"/>
    </xsl:for-each>
  </xsl:template>
</xsl:stylesheet>
