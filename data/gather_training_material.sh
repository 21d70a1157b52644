#!/usr/bin/env bash
# Gathers the open typefaces and prose that `patrec train-reader` renders.
# Usage: gather_training_material.sh FOLDER. Needs apt-get, dpkg and npm; installs nothing.
set -euo pipefail

mkdir -p "$1"/{downloads,prose} "$1"/fonts/{roman,italic,sans,typewriter,blackletter,other-scripts}
cd "$1/downloads"

apt-get download -qq fonts-{ebgaramond,oldstandard,junicode,linuxlibertine,cmu,texgyre,urw-base35} \
  fonts-{liberation,dejavu-core,blankenburg,cardo,sil-charis,sil-gentium-basic,goudybookletter} \
  fonts-{fanwood,lindenhill,courier-prime,freefont-ttf,crosextra-caladea,crosextra-carlito} \
  fonts-{paratype,vollkorn,century-catalogue,noto-core,league-spartan} \
  fonts-adf-{baskervald,accanthis,berenis,oldania,tribun,gillius} \
  fortunes fortunes-{de,es,it,cs,pl}
for package in *.deb; do dpkg -x "$package" debian; done

for family in unifraktur{maguntia,cook} im-fell-{english,dw-pica,double-pica,french-canon,great-primer} \
  special-elite cutive{,-mono} libre-{baskerville,caslon-text,bodoni,franklin} playfair-display \
  sorts-mill-goudy crimson-text ibarra-real-nova gfs-didot pirata-one manufacturing-consent \
  oswald besley abril-fatface xanh-mono; do
  tar xzf "$(npm pack --silent "@fontsource/$family")" --one-top-level="$family"
done

find . -name '*.[ot]tf' -o -name '*-latin-[47]00-*.woff' | while read -r font; do
  case "$(basename "$font")" in
    NotoSerifGeorgian-* | NotoSerifEthiopic-* | NotoSerifThai-* | \
      NotoSerifLao-* | NotoSerifTamil-* | NotoSerifMalayalam-* | NotoSerifDevanagari-* | \
      NotoSansGeorgian-* | NotoSansCherokee-* | NotoSansDeseret-* | NotoSansShavian-*) style=other-scripts ;;
    NotoSerif-Regular* | NotoSerif-Bold.*) style=roman ;;
    Noto* | Nimbus* | URW* | P052* | Z003* | D050* | *Symbols* | *Math* | *Expanded* | *SemiCond* | \
      *Light* | *_[KIM].otf | cmunb[blmst]* | cmunv* | cmuno* | *chorus* | PTC*) continue ;;
    *nifraktur* | Blankenburg* | pirata* | manufacturing*) style=blackletter ;;
    *Mono* | *mono* | Courier* | *cursor* | cmunt[tb]* | PTM* | special* | cutive*) style=typewriter ;;
    *Sans* | *heros* | *adventor* | Gillius* | Carlito* | League* | PT[SN]* | cmuns[isox]* | \
      *Biolinum* | oswald* | *franklin*) style=sans ;;
    *[Ii]talic* | *Ita.* | *I.[ot]tf | Cardoi* | cmun?i.* | cmunit* | PT?[57]6F*) style=italic ;;
    *) style=roman ;;
  esac
  cp "$font" "../fonts/$style/"
done

find debian/usr/share/games/fortunes -type f ! -name '*.dat' ! -path '*/off/*' ! -name '*art*' |
  while read -r file; do
    if iconv -f utf-8 -t utf-8 "$file" >/dev/null 2>&1; then
      cat "$file" >>"../prose/$(basename "$(dirname "$file")").txt"
    fi
  done
