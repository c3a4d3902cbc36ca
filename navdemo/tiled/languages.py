"""The words for walls and floors in languages other than English, with their usual forms.

Accents do not matter. `vocabulary` gives the words their meaning.
"""

COLLISION = """
    colisión colisiones colision colisionable colisionador colisão colisões colisor collisione collisioni
    kollision kollisionen kollisionsebene botsing botsingen kolizja kolizje kolize çarpişma çarpişmalar
    tabrakan коллизия коллизии столкновение столкновения колізія колізії
    碰撞 衝突 当たり判定 コリジョン 충돌
"""
OBSTACLES = """
    obstáculo obstáculos ostacolo ostacoli hindernis hindernisse hindernissen obstakel obstakels
    przeszkoda przeszkody překážka překážky engel engeller rintangan halangan
    препятствие препятствия перешкода перешкоди
    障碍物 障碍 障礙物 障礙 障害物 장애물
"""
WALLS = """
    wände waende mauer mauern muur muren wanden vägg väggar duvar duvarlar
    墙壁 墙体 墙 牆壁 牆 壁 かべ カベ 벽
"""
# These come first in a name, as in "muros exteriores".
LEADING_WALLS = """
    muro muros muri mura pared paredes parede parete pareti mur murs paroi parois muralla murallas muraille
    murailles ściana ściany mury stěna stěny zeď zdi стена стены стіна стіни dinding tembok
"""
FLOORS = """
    boden suelo suelos piso pisos chão sol sols pavimento vloer podłoga zemin lantai пол земля
    地面 地板 床 바닥
"""
NEGATIONS = "sin sem sans senza ohne kein keine nicht geen zonder bez без нет 无 無 非 不 なし 없음"
FILLER = "capa camada calque couche livello ebene laag warstwa слой 图层 圖層 层 層 レイヤー レイヤ 레이어"
# What follows one of these only qualifies the name, as in "antorcha de pared".
PREPOSITIONS = "de del du des di della da do das dos"
